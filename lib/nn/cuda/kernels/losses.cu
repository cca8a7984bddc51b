/* losses.cu: a warp finds each sample's loss and gradient, and then one block adds the losses up.
 */
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

struct Outcome {
    float loss, weight, correct;
};

/* One sample as one lane sees it: every 32nd element from `first`. */
template <typename A> struct Sample {
    const void *values;
    const float *targets; /* NULL: there is a label. */
    Grad dx;
    size_t offset;
    int first, count, label;
    float factor; /* From the gradient of this sample's loss to that of the objective. */

    DEVICE float x(int k) const { return A::load(values, offset + k)[0]; }
    DEVICE bool masked(int k) const { return x(k) == -INFINITY; }
    DEVICE float target(int k) const { return targets ? targets[offset + k] : float(k == label); }
    DEVICE void write(int k, float gradient) const {
        A::write(dx, offset + k, {{factor * gradient}});
    }

    template <typename Value> DEVICE int first_largest(Value value, float *largest) const {
        float best = -INFINITY;
        int at = 0;
        for (int k = first; k < count; k += WARP_SIZE)
            if (value(k) > best) best = value(at = k);
        *largest = warp_max(best);
        return warp_min(best == *largest ? at : count);
    }
};

struct CrossEntropy {
    template <typename A> static DEVICE Outcome of(const Sample<A> &s, const LossArgs &a) {
        const float smoothing = a.smoothing;
        float largest, largest_target;
        const int best = s.first_largest([&](int k) { return s.x(k); }, &largest);
        const int wanted = s.first_largest([&](int k) { return s.target(k); }, &largest_target);
        float exponentials = 0, unmasked = 0, plain_mass = 0;
        for (int k = s.first; k < s.count; k += WARP_SIZE) {
            if (s.masked(k)) continue;
            exponentials += expf(s.x(k) - largest);
            unmasked += 1;
            plain_mass += s.target(k);
        }
        const float log_sum = logf(warp_sum(exponentials)), spread = smoothing / warp_sum(unmasked);
        const float mass = (1 - smoothing) * warp_sum(plain_mass) + smoothing;
        float loss = !s.targets && s.masked(s.label) ? INFINITY : 0;
        for (int k = s.first; k < s.count; k += WARP_SIZE) {
            const float log_p = s.x(k) - largest - log_sum,
                        target = (1 - smoothing) * s.target(k) + spread;
            if (!s.masked(k)) loss -= target * log_p;
            s.write(k, s.masked(k) ? 0 : mass * expf(log_p) - target);
        }
        return {warp_sum(loss), 0, float(best == wanted)};
    }
};

struct SquaredError {
    template <typename A> static DEVICE Outcome of(const Sample<A> &s, const LossArgs &a) {
        float sum = 0;
        for (int k = s.first; k < s.count; k += WARP_SIZE) {
            const float value = activation_apply(a.activation, s.x(k)), error = value - s.target(k);
            sum += error * error;
            s.write(k, 2 * error * activation_slope(a.activation, value) / float(s.count));
        }
        return {warp_sum(sum) / float(s.count), 0, 0};
    }
};

template <typename A, typename Loss>
__global__ void loss_kernel(LossArgs a, Grad dx, Outcome *outcomes) {
    const size_t index = warp_item();
    if (index >= size_t(a.x.n)) return;
    const int count = a.x.h * a.x.w * a.x.c, label = a.labels ? a.labels[index] : 0;
    const float weight = a.weights ? a.weights[index] : 1;
    const Sample<A> sample = {
        a.x.data, a.labels ? nullptr : a.targets, dx, index * count, int(threadIdx.x), count,
        label,    a.scale / float(a.x.n) * weight};
    Outcome outcome = {};
    if (weight != 0 && label >= 0 && label < count) {
        outcome = Loss::of(sample, a);
        outcome.weight = weight;
    } else {
        for (int k = sample.first; k < count; k += WARP_SIZE) sample.write(k, 0);
    }
    if (threadIdx.x == 0) outcomes[index] = outcome;
}

__global__ void totals_kernel(LossArgs a, const Outcome *outcomes) {
    double sums[3] = {};
#pragma unroll 8
    for (int i = int(threadIdx.y); i < a.x.n; i += BLOCK_THREADS) {
        const double weight = outcomes[i].weight;
        sums[0] += weight * outcomes[i].loss;
        sums[1] += weight;
        sums[2] += weight * outcomes[i].correct;
    }
    sum_down_block(sums);
    if (threadIdx.y != 0) return;
    *a.totals = {a.totals->loss + sums[0], a.totals->weight + sums[1], a.totals->correct + sums[2]};
    if (a.objective) *a.objective += float(sums[0] * a.scale / a.x.n);
}

template <typename Loss> void run_loss(Backend *be, const char *name, const LossArgs &a, Grad dx) {
    Gpu &gpu = gpu_of(be);
    const size_t samples = size_t(a.x.n), outcome_bytes = samples * sizeof(Outcome);
    if (outcome_bytes > gpu.scratch_bytes)
        return gpu_fail(gpu, ERR_LIMIT,
                        "a batch of %zu is too large for the GPU's losses, which take %zu", samples,
                        gpu.scratch_bytes / sizeof(Outcome));
    Outcome *outcomes = reinterpret_cast<Outcome *>(gpu.scratch);
    const size_t target_bytes =
                     a.labels ? samples * sizeof(int16_t) : tensor_count(a.x) * sizeof(float),
                 weight_bytes = a.weights ? samples * sizeof(float) : 0;
    const Cost cost = streaming_cost(name, a.x, 1 + passes_to_write(dx), 10)
                          .plus(double(target_bytes + weight_bytes + outcome_bytes));
    dispatch_elements(a.x.type, [&](auto access) {
        launch(gpu, cost, loss_kernel<decltype(access), Loss>, warp_grid(samples), a, dx, outcomes);
    });
    launch(gpu, {"loss totals", double(outcome_bytes), 5.0 * a.x.n}, totals_kernel,
           single_column_grid(3 * sizeof(double)), a, outcomes);
}

} // namespace

void install_losses(Kernels &kernels) {
    kernels.cross_entropy = [](Backend *be, const LossArgs *a, Grad dx) {
        run_loss<CrossEntropy>(be, "cross-entropy", *a, dx);
    };
    kernels.squared_error = [](Backend *be, const LossArgs *a, Grad dx) {
        run_loss<SquaredError>(be, "squared error", *a, dx);
    };
}
