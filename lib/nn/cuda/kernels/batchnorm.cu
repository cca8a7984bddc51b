/* batchnorm.cu: batch norm with its gate, residual and activation, in two passes each way. With a
 * gate a block sums one sample, so that the pooled means and the gate's gradient cost no pass. */
#include "nn/cuda/kernels/batchnorm.cuh"

#include "nn/cuda/kernels/install.h"

namespace {

double channel_bytes(const SplitNorm &s, int vectors) {
    return double(vectors) * s.norm.x.c * sizeof(float);
}

/* Of the gate, or anything else with an activation for each sample and channel. */
double gate_bytes(const SplitNorm &s) {
    return s.gate ? double(tensor_bytes(s.norm.x) / tensor_positions(s.norm.x)) : 0;
}

/* The rows that a thread sums: a sweep's, or with a gate those of its block's sample. */
struct SummedRows {
    unsigned first, end, step;

    DEVICE SummedRows(Sweep sweep, const SplitNorm &s)
        : first(sweep.first_row()), end(sweep.rows), step(sweep.row_step()) {
        if (!s.gate || !sweep.has_column()) return;
        const unsigned positions = unsigned(s.norm.x.h * s.norm.x.w);
        first = blockIdx.x * positions + threadIdx.y;
        end = (blockIdx.x + 1) * positions;
        step = blockDim.y;
    }
};

template <typename A> Reduction<2> plan_sums(Gpu &gpu, const SplitNorm &s, float *by_sample) {
    Reduction<2> plan = plan_reduction<A, 2>(gpu, sweep_of<A>(gpu, s.norm.x));
    if (!s.gate) return plan;
    plan.partials.data = by_sample;
    plan.grid.blocks.x = plan.partials.slices = unsigned(s.norm.x.n);
    return plan;
}

/* Moments about the first row, so that a large mean does not cancel the variance away. */
template <typename A>
__global__ void moments_kernel(Sweep sweep, SplitNorm s, Partials<2> partials) {
    const void *x = s.norm.x.data;
    const auto origin = A::load_or_zero(sweep.has_column() ? x : nullptr, sweep.pack(0));
    const SummedRows rows(sweep, s);
    typename A::Values sums[2] = {};
#pragma unroll 4
    for (unsigned row = rows.first; row < rows.end; row += rows.step) {
        const auto offset = A::load(x, sweep.pack(row)) - origin;
        sums[0] += offset;
        sums[1] += offset * offset;
    }
    partials.store(sweep, sums);
}

struct SaveStatistics {
    BatchNormArgs a;
    bool about_first_row;

    double bytes_per_channel() const { return 24.0 + about_first_row * type_bytes(a.x.type); }

    DEVICE void operator()(unsigned c, const float (&totals)[2]) const {
        const float rows = float(a.x.n) * float(a.x.h * a.x.w);
        const float offset = totals[0] / rows, spread = totals[1] / rows - offset * offset;
        const float mean = (about_first_row ? element_of(a.x.data, a.x.type, c) : 0) + offset,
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

__global__ void pooled_kernel(SplitNorm s) {
    const BatchNormArgs &a = s.norm;
    const size_t channels = size_t(a.x.c);
    for (size_t i = flat_first(); i < size_t(a.x.n) * channels; i += flat_step()) {
        const size_t c = i % channels;
        float &moment = sums_of(s).moments[2 * (i - c) + c];
        const float centred =
            element_of(a.x.data, a.x.type, c) - a.mean[c] + moment / float(a.x.h * a.x.w);
        const float pooled = centred * a.rstd[c] * a.gamma[c] + a.beta[c];
        moment = centred;
        if (a.x.type == TYPE_BF16)
            assign(static_cast<Bf16 *>(s.pooled)[i], pooled);
        else
            static_cast<float *>(s.pooled)[i] = pooled;
    }
}

template <typename A> __global__ void apply_kernel(Sweep sweep, SplitNorm s) {
    const NormColumn<A> norm(s, sweep.column());
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step())
        A::store(s.norm.y.data, sweep.pack(row),
                 activate(s.norm.epilogue.activation, norm.before_activation(row)));
}

/* Undoes the activation, and sums dy * (x - mean) and dy. */
template <typename A> __global__ void sums_kernel(Sweep sweep, SplitNorm s, Partials<2> partials) {
    const NormColumn<A> norm(s, sweep.column());
    const SummedRows rows(sweep, s);
    typename A::Values sums[2] = {};
    for (unsigned row = rows.first; row < rows.end; row += rows.step) {
        const size_t pack = sweep.pack(row);
        const auto centred = norm.centred(row);
        const auto gradient =
            slope_from_x(s) ? A::load(s.dy, pack) * slopes(ACT_RELU, norm.normal(centred))
                            : undo_activation<A>(s.norm.y, s.norm.epilogue.activation, s.dy, pack);
        sums[0] += gradient * centred;
        sums[1] += gradient;
    }
    partials.store(sweep, sums);
    if (threadIdx.y == 0 && sweep.has_column())
        A::write(s.dgate, sweep.pack(blockIdx.x), sums[0] * norm.scale + sums[1] * norm.beta);
}

/* The sums of the gradient before the gate, from each sample's sums of the one after it. */
struct GatedSums {
    SplitNorm s;
    unsigned slices, channels;

    double bytes() const { return 12.0 * slices * channels + (s.dpooled ? 2 : 1) * gate_bytes(s); }

    DEVICE float activation(const void *vectors, size_t i) const {
        return vectors ? element_of(vectors, s.norm.x.type, i) : 0;
    }
    DEVICE void load(size_t sample, unsigned c, float (&terms)[2]) const {
        const size_t i = sample * channels + c, first = i + sample * channels;
        const float gate = activation(s.gate, i), dpooled = activation(s.dpooled, i);
        const NormSums sums = sums_of(s);
        terms[0] = gate * sums.gradients[first] + dpooled * sums.moments[first];
        terms[1] = gate * sums.gradients[first + channels] + dpooled;
    }
};

struct SaveGradients {
    AddToGradients<2> parameters;
    const float *rstd;
    float *slope, *shift;
    float share; /* Of each row in the statistics: none, where the running ones were used. */

    explicit SaveGradients(const SplitNorm &s)
        : parameters{{s.dgamma, s.dbeta}}, rstd(s.norm.rstd), slope(sums_of(s).slope),
          shift(sums_of(s).shift),
          share(s.norm.batch_statistics ? 1.0f / float(tensor_rows(s.norm.x)) : 0.0f) {}

    double bytes_per_channel() const { return parameters.bytes_per_channel() + 12; }

    DEVICE void operator()(unsigned c, const float (&totals)[2]) const {
        const float dgamma_and_dbeta[2] = {totals[0] * rstd[c], totals[1]};
        parameters(c, dgamma_and_dbeta);
        slope[c] = share * dgamma_and_dbeta[0] * rstd[c];
        shift[c] = share * totals[1];
    }
};

template <typename A> __global__ void gradient_kernel(Sweep sweep, SplitNorm s, Grad dx) {
    const NormGradient<A> gradient(s, sweep.column());
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step())
        A::write(dx, sweep.pack(row), gradient(row));
}

void forward(Backend *be, const BatchNormArgs *a) {
    Gpu &gpu = gpu_of(be);
    const SplitNorm whole = {*a};
    norm_statistics(gpu, whole);
    norm_apply(gpu, whole);
}

/* The slope and shift replace the first slice of the partial sums. Only one channel's threads read
 * those two places, and they have done so by then. */
void backward(Backend *be, const BatchNormArgs *a, void *dy, Grad dx, float *dgamma, float *dbeta) {
    Gpu &gpu = gpu_of(be);
    const SplitNorm whole = {*a, dy, dgamma, dbeta, gpu.scratch};
    norm_sums(gpu, whole);
    if (dx.data) norm_gradient(gpu, whole, dx);
}

} // namespace

double norm_result_bytes(const SplitNorm &s) {
    return (1 + passes_to_store(s.norm.epilogue)) * double(tensor_bytes(s.norm.x)) + gate_bytes(s) +
           channel_bytes(s, 4);
}

double norm_gradient_bytes(const SplitNorm &s) {
    return 2 * double(tensor_bytes(s.norm.x)) + 2 * gate_bytes(s) + channel_bytes(s, 6);
}

void norm_finish_statistics(Gpu &gpu, const SplitNorm &s, Partials<2> partials) {
    finish_sums<2>(gpu, partials, SaveStatistics{s.norm, false});
}

void norm_statistics(Gpu &gpu, const SplitNorm &s) {
    const BatchNormArgs &a = s.norm;
    if (a.batch_statistics || s.gate)
        dispatch(a.x.type, size_t(a.x.c), [&](auto access) {
            using A = decltype(access);
            const auto plan = plan_sums<A>(gpu, s, s.gate ? sums_of(s).moments : nullptr);
            launch(gpu, streaming_cost("batchnorm moments", a.x, 1, 4).plus(plan.partials.bytes()),
                   moments_kernel<A>, plan.grid, plan.sweep, s, plan.partials);
            if (a.batch_statistics) finish_sums<2>(gpu, plan.partials, SaveStatistics{a, true});
        });
    if (!a.batch_statistics)
        launch(gpu, {"batchnorm statistics", channel_bytes(s, 4), 3.0 * a.x.c},
               use_running_statistics_kernel, flat_grid(gpu, size_t(a.x.c)), a);
    if (!s.gate) return;
    const size_t count = size_t(a.x.n) * size_t(a.x.c);
    const double bytes = gate_bytes(s) * (1 + 1.0 / a.x.n) + channel_bytes(s, 4 + 2 * a.x.n);
    launch(gpu, {"batchnorm pooled", bytes, 6.0 * double(count)}, pooled_kernel,
           flat_grid(gpu, count), s);
}

void norm_apply(Gpu &gpu, const SplitNorm &s) {
    const Tensor x = s.norm.x;
    dispatch(x.type, size_t(x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, x);
        launch(gpu, streaming_cost("batchnorm", x, 0, 5).plus(norm_result_bytes(s)),
               apply_kernel<A>, sweep_grid(gpu, sweep), sweep, s);
    });
}

void norm_finish_sums(Gpu &gpu, const SplitNorm &s, Partials<2> partials) {
    finish_sums<2>(gpu, partials, SaveGradients(s));
}

void norm_sums(Gpu &gpu, const SplitNorm &s) {
    const Tensor x = s.norm.x;
    const int passes = slope_from_x(s) ? 2 : 1 + passes_to_undo(s.norm.epilogue);
    const Cost cost = streaming_cost("batchnorm backward sums", x, passes, 5)
                          .plus(channel_bytes(s, 4) + passes_to_write(s.dgate) * gate_bytes(s));
    dispatch(x.type, size_t(x.c), [&](auto access) {
        using A = decltype(access);
        const auto plan = plan_sums<A>(gpu, s, s.gate ? sums_of(s).gradients : nullptr);
        launch(gpu, cost.plus(plan.partials.bytes()), sums_kernel<A>, plan.grid, plan.sweep, s,
               plan.partials);
        if (!s.gate) norm_finish_sums(gpu, s, plan.partials);
    });
}

void norm_finish_gated(Gpu &gpu, const SplitNorm &s) {
    if (s.gate)
        finish_sums<2>(gpu, GatedSums{s, unsigned(s.norm.x.n), unsigned(s.norm.x.c)},
                       SaveGradients(s));
}

void norm_gradient(Gpu &gpu, const SplitNorm &s, Grad dx) {
    const Tensor x = s.norm.x;
    const Cost cost = streaming_cost("batchnorm dx", x, passes_to_write(dx), 5);
    dispatch(x.type, size_t(x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, x);
        launch(gpu, cost.plus(norm_gradient_bytes(s)), gradient_kernel<A>, sweep_grid(gpu, sweep),
               sweep, s, dx);
    });
}

void install_batchnorm(Kernels &kernels) {
    kernels.batchnorm = forward;
    kernels.batchnorm_backward = backward;
    kernels.split_norm = [](Backend *be, const SplitNorm *s) { norm_apply(gpu_of(be), *s); };
    kernels.split_norm_backward = [](Backend *be, const SplitNorm *s) {
        norm_sums(gpu_of(be), *s);
    };
}
