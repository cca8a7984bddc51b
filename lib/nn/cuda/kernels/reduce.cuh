/* reduce.cuh: sums in a fixed order. There are no atomics, so a run gives the same bits every time.
 */
#pragma once
#include "nn/cuda/kernels/sweep.cuh"

constexpr unsigned WHOLE_WARP = ~0u;

extern __shared__ __align__(16) unsigned char dynamic_shared[];

template <typename T> DEVICE T *shared_memory() { return reinterpret_cast<T *>(dynamic_shared); }

/* Over each aligned group of `lanes` (a power of two) in a warp. The whole warp calls, and all get
 * the result. */
template <typename T, typename Combine>
DEVICE T warp_reduce(T value, Combine combine, unsigned lanes = WARP_SIZE) {
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, int(distance)));
    return value;
}

DEVICE float warp_sum(float value, unsigned lanes = WARP_SIZE) {
    return warp_reduce(
        value, [](float a, float b) { return a + b; }, lanes);
}
DEVICE float warp_max(float value, unsigned lanes = WARP_SIZE) {
    return warp_reduce(
        value, [](float a, float b) { return fmaxf(a, b); }, lanes);
}
DEVICE int warp_min(int value) {
    return warp_reduce(value, [](int a, int b) { return a < b ? a : b; });
}

/* Adds up the threads that share a threadIdx.x, for those with threadIdx.y == 0. The whole block
 * calls, once, with BLOCK_THREADS * sizeof values of shared memory. blockDim.y is a power of two.
 */
template <typename Number, int COUNT> DEVICE void sum_down_block(Number (&values)[COUNT]) {
    Number *own = shared_memory<Number>() + threadIdx.y * blockDim.x + threadIdx.x;
    for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
        if (threadIdx.y >= half && threadIdx.y < 2 * half)
            for (int i = 0; i < COUNT; i++) own[i * BLOCK_THREADS] = values[i];
        __syncthreads();
        if (threadIdx.y < half)
            for (int i = 0; i < COUNT; i++) values[i] += own[i * BLOCK_THREADS + half * blockDim.x];
    }
}

/* One block whose threads lie down a single column, for sum_down_block. */
inline Grid single_column_grid(size_t bytes_per_thread) {
    return {1, dim3(1, BLOCK_THREADS), BLOCK_THREADS * bytes_per_thread};
}

/* Sums over the positions of each sample: a sweep whose rows are those of sample blockIdx.x alone.
 */
template <typename A> Grid sample_grid(const Gpu &gpu, Sweep sweep, int samples) {
    Grid grid = sweep_grid(gpu, sweep);
    grid.blocks.x = unsigned(samples);
    grid.shared_bytes = BLOCK_THREADS * sizeof(typename A::Values);
    return grid;
}

/* Sums over all rows take two launches. In a sweep, each slice of blocks leaves SUMS partial sums
 * for each channel. Then finish_sums adds the slices and hands each channel's totals to a functor.
 */
template <int SUMS> struct Partials {
    float *data; /* [slices, SUMS, channels] */
    unsigned slices, channels;

    template <int N> DEVICE void store(Sweep sweep, Floats<N> (&sums)[SUMS]) const {
        float flat[SUMS * N];
        for (int i = 0; i < SUMS * N; i++) flat[i] = sums[i / N][i % N];
        sum_down_block(flat);
        if (threadIdx.y != 0 || !sweep.has_column()) return;
        for (int sum = 0; sum < SUMS; sum++) {
            for (int i = 0; i < N; i++) sums[sum][i] = flat[sum * N + i];
            Access<float, N>::store(data, sweep.pack(blockIdx.x * SUMS + sum), sums[sum]);
        }
    }
};

template <int SUMS> struct Reduction {
    Sweep sweep;
    Grid grid;
    Partials<SUMS> partials;
};

template <typename A, int SUMS> Reduction<SUMS> plan_reduction(Gpu &gpu, Sweep sweep) {
    /* Fewer blocks than a plain sweep has, since each one costs a row of partial sums. */
    Grid grid = sweep_grid(gpu, sweep, BLOCKS_PER_PROCESSOR / 2);
    const unsigned channels = sweep.columns * A::SIZE;
    const size_t room = gpu.scratch_bytes / (SUMS * sizeof(float) * channels);
    if (room == 0)
        gpu_fail(gpu, ERR_LIMIT, "%u channels are too many for the GPU's kernels to sum", channels);
    grid.blocks.x = unsigned(std::min<size_t>(grid.blocks.x, room));
    grid.shared_bytes = BLOCK_THREADS * SUMS * sizeof(typename A::Values);
    return {sweep, grid, {gpu.scratch, grid.blocks.x, channels}};
}

template <int SUMS, typename Finish>
__global__ void finish_sums_kernel(Partials<SUMS> partials, Finish finish) {
    const unsigned channel = blockIdx.x * blockDim.x + threadIdx.x;
    float totals[SUMS] = {};
    if (channel < partials.channels)
        for (size_t slice = threadIdx.y; slice < partials.slices; slice += blockDim.y)
            for (int sum = 0; sum < SUMS; sum++)
                totals[sum] += partials.data[(slice * SUMS + sum) * partials.channels + channel];
    sum_down_block(totals);
    if (threadIdx.y == 0 && channel < partials.channels) finish(channel, totals);
}

template <int SUMS, typename Finish>
void finish_sums(Gpu &gpu, Partials<SUMS> partials, Finish finish) {
    const unsigned down = power_of_two_covering(partials.slices, WARP_SIZE),
                   across = BLOCK_THREADS / down;
    const Grid grid = {unsigned(divide_up(partials.channels, across)), dim3(across, down),
                       BLOCK_THREADS * SUMS * sizeof(float)};
    const double count = double(partials.slices) * SUMS * partials.channels;
    launch(gpu, {"finish sums", count * sizeof(float), count}, finish_sums_kernel<SUMS, Finish>,
           grid, partials, finish);
}

/* The usual finish: each total goes to a parameter's gradient, where that is wanted. */
template <int SUMS> struct AddToGradients {
    float *gradients[SUMS];

    DEVICE void operator()(unsigned channel, const float (&totals)[SUMS]) const {
        for (int sum = 0; sum < SUMS; sum++)
            if (gradients[sum]) gradients[sum][channel] += totals[sum];
    }
};
