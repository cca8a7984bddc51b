/* update.cu: the optimiser's step over all weights: the gradient's norm, the verdict on it, and the
 * update. */
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

/* Wide enough for 16-byte stores of bf16, and within one block of flags. */
using Weights = Access<float, PACK_SIZE<Bf16>>;
using CastWeights = Access<Bf16, Weights::SIZE>;
constexpr size_t PACKS_PER_BLOCK = WEIGHT_BLOCK / Weights::SIZE;

struct Verdict {
    float gradient_factor;
    bool accepted;
};

struct Scratch {
    Verdict *verdict;
    double *squares; /* One for each block of threads. */
};

__global__ void squares_kernel(UpdateArgs a, double *squares) {
    double sum[1] = {};
    const size_t step = size_t{gridDim.x} * blockDim.y;
    for (size_t pack = blockIdx.x * blockDim.y + threadIdx.y; pack < a.count / Weights::SIZE;
         pack += step) {
        const auto gradient = Weights::load(a.gradients, pack);
        if (a.flags[pack / PACKS_PER_BLOCK] & WEIGHT_TRAINED) sum[0] += sum_of(gradient * gradient);
    }
    sum_down_block(sum);
    if (threadIdx.y == 0) squares[blockIdx.x] = sum[0];
}

__global__ void verdict_kernel(UpdateArgs a, Scratch scratch, unsigned blocks) {
    double sum[1] = {};
    for (unsigned block = threadIdx.y; block < blocks; block += blockDim.y)
        sum[0] += scratch.squares[block];
    sum_down_block(sum);
    if (threadIdx.y != 0) return;
    const float norm = a.scalars->gradient_scale * sqrtf(float(sum[0]));
    const bool accepted = isfinite(norm) && isfinite(a.gradients[0]);
    a.status->gradient_norm = norm;
    a.status->refused += !accepted;
    *scratch.verdict = {gradient_factor(&a.config, a.scalars, norm), accepted};
}

DEVICE void train_pack(const UpdateArgs &a, const UpdateScalars &scalars, size_t pack,
                       Weights::Values gradient, Weights::Values &weights) {
    const unsigned flags = a.flags[pack / PACKS_PER_BLOCK];
    if (!(flags & WEIGHT_TRAINED)) return;
    auto first = Weights::load(a.first, pack), second = Weights::load_or_zero(a.second, pack);
#pragma unroll
    for (int i = 0; i < Weights::SIZE; i++)
        weights[i] = weight_update(&a.config, &scalars, flags, weights[i], gradient[i], &first[i],
                                   &second[i]);
    Weights::store(a.weights, pack, weights);
    Weights::store(a.first, pack, first);
    if (a.second) Weights::store(a.second, pack, second);
    if (a.weights_cast) CastWeights::store(a.weights_cast, pack, weights);
}

__global__ void update_kernel(UpdateArgs a, const Verdict *verdict) {
    const UpdateScalars scalars = *a.scalars;
    const Verdict decided = *verdict;
    for (size_t pack = flat_first(); pack < a.count / Weights::SIZE; pack += flat_step()) {
        if (decided.accepted) {
            auto weights = Weights::load(a.weights, pack);
            train_pack(a, scalars, pack, Weights::load(a.gradients, pack) * decided.gradient_factor,
                       weights);
            if (a.ema) {
                const auto ema = Weights::load(a.ema, pack);
                Weights::store(a.ema, pack, ema + (weights - ema) * scalars.ema_rate);
            }
        }
        Weights::store(a.gradients, pack, {});
    }
}

void update(Backend *be, const UpdateArgs *a) {
    Gpu &gpu = gpu_of(be);
    static_assert(sizeof(Verdict) == sizeof(double));
    const Scratch scratch = {reinterpret_cast<Verdict *>(gpu.scratch),
                             reinterpret_cast<double *>(gpu.scratch) + 1};
    const Grid flat = flat_grid(gpu, a->count / Weights::SIZE),
               single = single_column_grid(sizeof(double));
    const double count = double(a->count), bytes = count * sizeof(float), blocks = flat.blocks.x;
    const double passes = 6 + (a->second ? 2 : 0) + (a->ema ? 2 : 0) + (a->weights_cast ? 0.5 : 0);
    launch(gpu, {"gradient norm", bytes, 2 * count}, squares_kernel,
           {flat.blocks, single.threads, single.shared_bytes}, *a, scratch.squares);
    launch(gpu, {"update verdict", blocks * sizeof(double), blocks}, verdict_kernel, single, *a,
           scratch, flat.blocks.x);
    launch(gpu, {"update", passes * bytes, 18 * count}, update_kernel, flat, *a, scratch.verdict);
}

} // namespace

void install_update(Kernels &kernels) { kernels.update = update; }
