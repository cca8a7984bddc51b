/* update.cu: the optimiser's step over all weights: the gradient's norm, and then the update.
 * Threads lie down a single column, for sum_down_block. */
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

/* What the update needs of the gradients as a whole, before it starts to clear them. */
struct Summary {
    double *squares; /* One for each block. */
    float *objective;
};

DEVICE size_t first_pack() { return size_t{blockIdx.x} * blockDim.y + threadIdx.y; }
DEVICE size_t pack_step() { return size_t{gridDim.x} * blockDim.y; }

__global__ void squares_kernel(UpdateArgs a, Summary summary) {
    double sum[1] = {};
    for (size_t pack = first_pack(); pack < a.count / Weights::SIZE; pack += pack_step()) {
        const auto gradient = Weights::load(a.gradients, pack);
        if (a.flags[pack / PACKS_PER_BLOCK] & WEIGHT_TRAINED) sum[0] += sum_of(gradient * gradient);
    }
    sum_down_block(sum);
    if (threadIdx.y == 0) summary.squares[blockIdx.x] = sum[0];
    if (first_pack() == 0) *summary.objective = a.gradients[0];
}

/* Every block comes to the same verdict by itself, which costs less than a launch. */
DEVICE Verdict judge(const UpdateArgs &a, Summary summary) {
    double sum[1] = {};
    for (unsigned block = threadIdx.y; block < gridDim.x; block += blockDim.y)
        sum[0] += summary.squares[block];
    sum_down_block(sum);
    float &norm = *shared_memory<float>();
    if (threadIdx.y == 0) norm = a.scalars->gradient_scale * sqrtf(float(sum[0]));
    __syncthreads();
    const bool accepted = isfinite(norm) && isfinite(*summary.objective);
    if (first_pack() == 0) *a.status = {norm, a.status->refused + !accepted};
    return {gradient_factor(&a.config, a.scalars, norm), accepted};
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

__global__ void update_kernel(UpdateArgs a, Summary summary) {
    const UpdateScalars scalars = *a.scalars;
    const Verdict decided = judge(a, summary);
    for (size_t pack = first_pack(); pack < a.count / Weights::SIZE; pack += pack_step()) {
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
    const Summary summary = {reinterpret_cast<double *>(gpu.scratch) + 1, gpu.scratch};
    Grid grid = single_column_grid(sizeof(double));
    grid.blocks = flat_grid(gpu, a->count / Weights::SIZE).blocks;
    const double count = double(a->count), bytes = count * sizeof(float),
                 small_bytes = count / WEIGHT_BLOCK + double(grid.blocks.x * sizeof(double));
    const double passes = 6 + (a->second ? 2 : 0) + (a->ema ? 2 : 0) + (a->weights_cast ? 0.5 : 0);
    launch(gpu, {"gradient norm", bytes + small_bytes, 2 * count}, squares_kernel, grid, *a,
           summary);
    launch(gpu, {"update", passes * bytes + small_bytes, 18 * count}, update_kernel, grid, *a,
           summary);
}

} // namespace

void install_update(Kernels &kernels) { kernels.update = update; }
