/* combine.cu: the sum or product of two tensors, of which the second may serve every position. */
#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

/* How many rows of a share one of b. */
unsigned repeats_of(const CombineArgs &a) {
    return unsigned(tensor_positions(a.a) / tensor_positions(a.b));
}

template <typename A> __global__ void combine_kernel(Sweep sweep, CombineArgs a, unsigned repeats) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const auto first = A::load(a.a.data, sweep.pack(row)),
                   second = A::load(a.b.data, sweep.pack(row / repeats));
        store_result<A>(a.y, a.epilogue, sweep.pack(row),
                        a.multiply ? first * second : first + second);
    }
}

void forward(Backend *be, const CombineArgs *a) {
    Gpu &gpu = gpu_of(be);
    const unsigned repeats = repeats_of(*a);
    const Cost cost =
        streaming_cost("combine", a->y, 1 + 1.0 / repeats + passes_to_store(a->epilogue), 3);
    dispatch(a->y.type, size_t(a->y.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->y);
        launch(gpu, cost, combine_kernel<A>, sweep_grid(gpu, sweep), sweep, *a, repeats);
    });
}

/* Writes one pack of da, and returns its part of db. */
template <typename A>
DEVICE typename A::Values backward_pack(const CombineArgs &a, void *dy, Grad da, Grad db,
                                        size_t pack, size_t b_pack) {
    const auto gradient = undo_activation<A>(a.y, a.epilogue.activation, dy, pack);
    if (da.data) A::write(da, pack, a.multiply ? gradient * A::load(a.b.data, b_pack) : gradient);
    return a.multiply && db.data ? gradient * A::load(a.a.data, pack) : gradient;
}

template <typename A>
__global__ void backward_kernel(Sweep sweep, CombineArgs a, void *dy, Grad da, Grad db) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step())
        A::write(db, sweep.pack(row),
                 backward_pack<A>(a, dy, da, db, sweep.pack(row), sweep.pack(row)));
}

template <typename A>
__global__ void repeated_backward_kernel(Sweep sweep, CombineArgs a, void *dy, Grad da, Grad db,
                                         unsigned repeats) {
    const size_t sample = blockIdx.x;
    typename A::Values sum = {};
    for (unsigned position = threadIdx.y; position < repeats && sweep.has_column();
         position += blockDim.y)
        sum += backward_pack<A>(a, dy, da, db, sweep.pack(sample * repeats + position),
                                sweep.pack(sample));
    sum_down_block(sum.lane);
    if (threadIdx.y == 0 && sweep.has_column()) A::write(db, sweep.pack(sample), sum);
}

void backward(Backend *be, const CombineArgs *a, void *dy, Grad da, Grad db) {
    if (!da.data && !db.data && a->epilogue.activation == ACT_NONE) return;
    Gpu &gpu = gpu_of(be);
    const unsigned repeats = repeats_of(*a);
    const double passes = passes_to_undo(a->epilogue) + passes_to_write(da) + a->multiply +
                          double(a->multiply + passes_to_write(db)) / repeats;
    const Cost cost = streaming_cost("combine backward", a->y, passes, 4);
    dispatch(a->y.type, size_t(a->y.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->y);
        if (repeats == 1)
            launch(gpu, cost, backward_kernel<A>, sweep_grid(gpu, sweep), sweep, *a, dy, da, db);
        else
            launch(gpu, cost, repeated_backward_kernel<A>, sample_grid<A>(gpu, sweep, a->y.n),
                   sweep, *a, dy, da, db, repeats);
    });
}

} // namespace

void install_combine(Kernels &kernels) {
    kernels.combine = forward;
    kernels.combine_backward = backward;
}
