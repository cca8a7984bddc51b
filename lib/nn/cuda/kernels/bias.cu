#include "nn/cuda/kernels/bias.h"

#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

template <typename A>
__global__ void bias_kernel(Sweep sweep, Tensor y, const float *bias, Epilogue epilogue) {
    const auto shift = sweep.channels<A>(bias);
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step())
        store_result<A>(y, epilogue, sweep.pack(row), A::load(y.data, sweep.pack(row)) + shift);
}

template <typename A>
__global__ void bias_backward_kernel(Sweep sweep, Tensor y, Activation kind, void *dy,
                                     Partials<1> partials) {
    typename A::Values sums[1] = {};
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step())
        sums[0] += undo_activation<A>(y, kind, dy, sweep.pack(row));
    partials.store(sweep, sums);
}

void sum_rows(Gpu &gpu, const char *name, Tensor y, Epilogue epilogue, void *dy, float *sums) {
    dispatch(y.type, size_t(y.c), [&](auto access) {
        using A = decltype(access);
        const auto plan = plan_reduction<A, 1>(gpu, sweep_of<A>(gpu, y));
        launch(gpu,
               streaming_cost(name, y, passes_to_undo(epilogue), 2).plus(plan.partials.bytes()),
               bias_backward_kernel<A>, plan.grid, plan.sweep, y, epilogue.activation, dy,
               plan.partials);
        if (sums) finish_sums<1>(gpu, plan.partials, AddToGradients<1>{{sums}});
    });
}

} // namespace

void bias_forward(Gpu &gpu, Tensor y, const float *bias, Epilogue epilogue) {
    if (!bias && !epilogue.residual && epilogue.activation == ACT_NONE) return;
    const Cost cost = streaming_cost("bias", y, 1 + passes_to_store(epilogue), 3)
                          .plus(bias ? double(y.c) * sizeof(float) : 0);
    dispatch(y.type, size_t(y.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, y);
        launch(gpu, cost, bias_kernel<A>, sweep_grid(gpu, sweep), sweep, y, bias, epilogue);
    });
}

void bias_backward(Gpu &gpu, Tensor y, Epilogue epilogue, void *dy, float *dbias) {
    if (dbias || epilogue.activation != ACT_NONE)
        sum_rows(gpu, "bias backward", y, epilogue, dy, dbias);
}

void sum_samples(Gpu &gpu, Tensor x, float *sums) {
    const Tensor rows = {x.data, x.type, x.n, 1, 1, int(tensor_sample_count(x))};
    sum_rows(gpu, "sum samples", rows, Epilogue{}, x.data, sums);
}
