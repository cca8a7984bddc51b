#include "nn/cuda/kernels/conv_weights.cuh"

/* As many as fit among a kernel's arguments. */
struct Reorders {
    static constexpr unsigned CAPACITY = 96;
    Reorder items[CAPACITY];
    unsigned count;
};

namespace {

template <typename A> DEVICE void reorder(const Reorder &r) {
    const unsigned columns = unsigned(r.order.width()) / A::SIZE;
    for (size_t i = flat_first(); i < r.order.count() / A::SIZE; i += flat_step()) {
        size_t pack;
        const bool real = r.order.locate<A>(unsigned(i) / columns, unsigned(i) % columns, &pack);
        A::store(r.ordered, i, A::load_or_zero(real ? r.weight : nullptr, pack));
    }
}

template <typename A> __global__ void reorder_kernel(Reorders all) {
    const Reorder own = all.items[blockIdx.y];
    own.order.in % A::SIZE == 0 ? reorder<A>(own) : reorder<Access<typename A::Element, 1>>(own);
}

} // namespace

void reorder_later(Gpu &gpu, const Reorder &reorder) {
    if (!gpu.reorders) gpu.reorders = new Reorders{};
    gpu.reorders->items[gpu.reorders->count++] = reorder;
    if (gpu.reorders->count == Reorders::CAPACITY) reorder_now(gpu);
}

void reorder_now(Gpu &gpu) {
    if (!gpu.reorders) return;
    const Reorders &all = *gpu.reorders;
    const ElementType type = gpu.backend.activation_type;
    size_t largest = 0, elements = 0;
    for (unsigned i = 0; i < all.count; i++) {
        const WeightOrder &order = all.items[i].order;
        const bool read_already = i > 0 && all.items[i].weight == all.items[i - 1].weight;
        largest = std::max(largest, order.count());
        elements += order.count();
        if (!read_already) elements += size_t{order.kernel} * order.kernel * order.in * order.out;
    }
    dispatch_packs(type, [&](auto access) {
        using A = decltype(access);
        Grid grid = flat_grid(gpu, largest / A::SIZE);
        grid.blocks.y = all.count;
        launch(gpu, {"conv weights", double(elements * type_bytes(type)), 0}, reorder_kernel<A>,
               grid, all);
    });
    delete gpu.reorders;
    gpu.reorders = nullptr;
}
