/* batchnorm.cu: batch norm with its residual and activation, in two passes each way. */
#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

/* Moments about the first row, so that a large mean does not cancel the variance away. */
template <typename A>
__global__ void moments_kernel(Sweep sweep, const void *x, Partials<2> partials) {
    const auto origin = A::load_or_zero(sweep.has_column() ? x : nullptr, sweep.pack(0));
    typename A::Values sums[2] = {};
#pragma unroll 4
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const auto offset = A::load(x, sweep.pack(row)) - origin;
        sums[0] += offset;
        sums[1] += offset * offset;
    }
    partials.store(sweep, sums);
}

template <typename T> struct SaveStatistics {
    BatchNormArgs a;
    float rows;

    DEVICE void operator()(unsigned c, const float (&totals)[2]) const {
        const float offset = totals[0] / rows, spread = totals[1] / rows - offset * offset;
        const float mean = to_float(static_cast<const T *>(a.x.data)[c]) + offset,
                    variance = spread < 0 ? 0 : spread;
        a.mean[c] = mean;
        a.rstd[c] = 1.0f / sqrtf(variance + a.epsilon);
        if (!isfinite(mean) || !isfinite(variance)) return;
        const float unbiased = rows > 1 ? variance * rows / (rows - 1) : variance;
        a.running_mean[c] += a.momentum * (mean - a.running_mean[c]);
        a.running_variance[c] += a.momentum * (unbiased - a.running_variance[c]);
    }
};

__global__ void use_running_statistics_kernel(BatchNormArgs a) {
    for (size_t c = flat_first(); c < size_t(a.x.c); c += flat_step()) {
        a.mean[c] = a.running_mean[c];
        a.rstd[c] = 1.0f / sqrtf(a.running_variance[c] + a.epsilon);
    }
}

template <typename A> __global__ void normalize_kernel(Sweep sweep, BatchNormArgs a) {
    const auto mean = sweep.channels<A>(a.mean), beta = sweep.channels<A>(a.beta);
    const auto scale = sweep.channels<A>(a.rstd) * sweep.channels<A>(a.gamma);
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step())
        store_result<A>(a.y, a.epilogue, sweep.pack(row),
                        (A::load(a.x.data, sweep.pack(row)) - mean) * scale + beta);
}

void forward(Backend *be, const BatchNormArgs *a) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        if (a->batch_statistics) {
            const auto plan = plan_reduction<A, 2>(gpu, sweep);
            launch(gpu, streaming_cost("batchnorm moments", a->x, 1, 4), moments_kernel<A>,
                   plan.grid, sweep, a->x.data, plan.partials);
            finish_sums(gpu, plan.partials,
                        SaveStatistics<typename A::Element>{*a, float(sweep.rows)});
        } else {
            launch(gpu, {"batchnorm statistics", 16.0 * a->x.c, 3.0 * a->x.c},
                   use_running_statistics_kernel, flat_grid(gpu, size_t(a->x.c)), *a);
        }
        launch(gpu, streaming_cost("batchnorm", a->x, 1 + passes_to_store(a->epilogue), 5),
               normalize_kernel<A>, sweep_grid(gpu, sweep), sweep, *a);
    });
}

/* Undoes the activation, and sums dy * (x - mean) and dy. */
template <typename A>
__global__ void gradient_sums_kernel(Sweep sweep, BatchNormArgs a, void *dy, Partials<2> partials) {
    const auto mean = sweep.channels<A>(a.mean);
    typename A::Values sums[2] = {};
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const auto centred = A::load(a.x.data, sweep.pack(row)) - mean;
        const auto gradient = undo_activation<A>(a.y, a.epilogue.activation, dy, sweep.pack(row));
        sums[0] += gradient * centred;
        sums[1] += gradient;
    }
    partials.store(sweep, sums);
}

/* Leaves what the statistics' own gradient takes off dy, slope * (x - mean) + shift, in the first
 * slice of the partial sums. Only this channel's threads read those two places, and they have done
 * so. */
struct SaveGradients {
    AddToGradients<2> parameters;
    const float *rstd;
    float *slope, *shift;
    float share; /* Of each row in the statistics: none, where the running ones were used. */

    DEVICE void operator()(unsigned c, const float (&totals)[2]) const {
        const float dgamma_and_dbeta[2] = {totals[0] * rstd[c], totals[1]};
        parameters(c, dgamma_and_dbeta);
        slope[c] = share * dgamma_and_dbeta[0] * rstd[c];
        shift[c] = share * totals[1];
    }
};

template <typename A>
__global__ void input_gradient_kernel(Sweep sweep, BatchNormArgs a, const void *dy, Grad dx,
                                      SaveGradients saved) {
    const auto mean = sweep.channels<A>(a.mean),
               scale = sweep.channels<A>(a.rstd) * sweep.channels<A>(a.gamma);
    const auto slope = sweep.channels<A>(saved.slope), shift = sweep.channels<A>(saved.shift);
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const size_t pack = sweep.pack(row);
        A::write(dx, pack,
                 (A::load(dy, pack) - shift - (A::load(a.x.data, pack) - mean) * slope) * scale);
    }
}

void backward(Backend *be, const BatchNormArgs *a, void *dy, Grad dx, float *dgamma, float *dbeta) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        const auto plan = plan_reduction<A, 2>(gpu, sweep);
        const SaveGradients saved = {{{dgamma, dbeta}},
                                     a->rstd,
                                     plan.partials.data,
                                     plan.partials.data + a->x.c,
                                     a->batch_statistics ? 1.0f / float(sweep.rows) : 0.0f};
        launch(gpu,
               streaming_cost("batchnorm backward sums", a->x, 1 + passes_to_undo(a->epilogue), 5),
               gradient_sums_kernel<A>, plan.grid, sweep, *a, dy, plan.partials);
        finish_sums(gpu, plan.partials, saved);
        if (dx.data)
            launch(gpu, streaming_cost("batchnorm dx", a->x, 2 + passes_to_write(dx), 5),
                   input_gradient_kernel<A>, sweep_grid(gpu, sweep), sweep, *a, dy, dx, saved);
    });
}

} // namespace

void install_batchnorm(Kernels &kernels) {
    kernels.batchnorm = forward;
    kernels.batchnorm_backward = backward;
}
