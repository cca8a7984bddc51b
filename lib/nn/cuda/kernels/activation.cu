/* activation.cu: an activation that stands alone, dropout, or both, in one pass each way. Backward
 * also sums the bias gradient of the matmul before. */
#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/random.cuh"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

template <int N>
DEVICE Floats<N> masked(Floats<N> values, const ActivationArgs &a, Sweep sweep, unsigned row) {
    if (a.dropout.rate == 0) return values;
    const unsigned positions = unsigned(a.x.h * a.x.w);
    const unsigned pack = row % positions * sweep.columns + sweep.column();
    return values * dropout_factors<N>(a.dropout, row / positions, pack * N);
}

template <typename A> __global__ void activation_kernel(Sweep sweep, ActivationArgs a) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const size_t pack = sweep.pack(row);
        const auto values = masked(activate(a.kind, A::load(a.x.data, pack)), a, sweep, row);
        A::store(a.y.data, pack, values + A::load_or_zero(a.residual, pack));
    }
}

void activation(Backend *be, const ActivationArgs *a) {
    Gpu &gpu = gpu_of(be);
    const char *name = a->kind == ACT_NONE ? "dropout" : "activation";
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        launch(gpu, streaming_cost(name, a->x, a->residual ? 3 : 2, 2), activation_kernel<A>,
               sweep_grid(gpu, sweep), sweep, *a);
    });
}

/* Partials with no data are not wanted. */
template <typename A>
__global__ void activation_backward_kernel(Sweep sweep, ActivationArgs a, const void *saved,
                                           const void *dy, Grad dx, Partials<1> partials) {
    typename A::Values sums[1] = {};
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const size_t pack = sweep.pack(row);
        auto gradient = masked(A::load(dy, pack), a, sweep, row);
        if (saved) gradient = gradient * slopes(a.kind, A::load(saved, pack));
        A::write(dx, pack, gradient);
        sums[0] += gradient;
    }
    if (partials.data) partials.store(sweep, sums);
}

void activation_backward(Backend *be, const ActivationArgs *a, const void *dy, Grad dx,
                         float *dbias) {
    Gpu &gpu = gpu_of(be);
    const void *saved = activation_saved(a);
    const Cost cost = streaming_cost(saved ? "activation backward" : "dropout backward", a->x,
                                     (saved ? 2 : 1) + passes_to_write(dx), 3);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        const auto plan = dbias ? plan_reduction<A, 1>(gpu, sweep)
                                : Reduction<1>{sweep, sweep_grid(gpu, sweep), {}};
        launch(gpu, cost, activation_backward_kernel<A>, plan.grid, sweep, *a, saved, dy, dx,
               plan.partials);
        if (dbias) finish_sums(gpu, plan.partials, AddToGradients<1>{{dbias}});
    });
}

} // namespace

void install_activation(Kernels &kernels) {
    kernels.activation = activation;
    kernels.activation_backward = activation_backward;
    kernels.activation_sums_bias = true;
}
