/* activation.cu: an activation that stands alone, dropout, or both, in one pass each way. Backward
 * also sums the bias gradient of the matmul before. */
#include "nn/cuda/kernels/activation.cuh"

#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

/* Calls body(access, gelu). Only packs of bf16 go fast enough for GELU's arithmetic to matter. */
template <typename Body> void dispatch_kind(const ActivationArgs &a, Body body) {
    dispatch(a.x.type, size_t(a.x.c), [&](auto access) {
        if constexpr (decltype(access)::SIZE == PACK_SIZE<Bf16>)
            if (a.kind == ACT_GELU) return body(access, std::true_type());
        body(access, std::false_type());
    });
}

template <typename A, bool GELU> __global__ void activation_kernel(Sweep sweep, ActivationArgs a) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const size_t pack = sweep.pack(row);
        const auto residual = A::load_or_zero(GELU ? nullptr : a.residual, pack);
        A::store(a.y.data, pack,
                 activation_result<GELU>(a, sweep, row, A::load(a.x.data, pack)) + residual);
    }
}

void activation(Backend *be, const ActivationArgs *a) {
    Gpu &gpu = gpu_of(be);
    const char *name = a->kind == ACT_NONE ? "dropout" : "activation";
    const Cost cost = streaming_cost(name, a->x, a->residual ? 3 : 2, 2).plus(mask_bytes(*a));
    dispatch_kind(*a, [&](auto access, auto gelu) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        launch(gpu, cost, activation_kernel<A, decltype(gelu)::value>, sweep_grid(gpu, sweep),
               sweep, *a);
    });
}

/* Partials with no data are not wanted. */
template <typename A, bool GELU>
__global__ void activation_backward_kernel(Sweep sweep, ActivationArgs a, const void *saved,
                                           const void *dy, Grad dx, Partials<1> partials) {
    typename A::Values sums[1] = {};
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const size_t pack = sweep.pack(row);
        const auto gradient = activation_gradient<A, GELU>(a, saved, pack, A::load(dy, pack));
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
                                     (saved ? 2 : 1) + passes_to_write(dx), 3)
                          .plus(mask_bytes(*a));
    dispatch_kind(*a, [&](auto access, auto gelu) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        const auto plan = dbias ? plan_reduction<A, 1>(gpu, sweep)
                                : Reduction<1>{sweep, sweep_grid(gpu, sweep), {}};
        launch(gpu, cost.plus(plan.partials.bytes()),
               activation_backward_kernel<A, decltype(gelu)::value>, plan.grid, sweep, *a, saved,
               dy, dx, plan.partials);
        if (dbias) finish_sums<1>(gpu, plan.partials, AddToGradients<1>{{dbias}});
    });
}

} // namespace

void install_activation(Kernels &kernels) {
    kernels.activation_needs = [](Backend *, const ActivationArgs *a) {
        return WorkspaceSize{mask_bytes(*a), 0};
    };
    kernels.activation = activation;
    kernels.activation_backward = activation_backward;
    kernels.activation_sums_bias = true;
}
