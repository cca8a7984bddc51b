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

    double bytes() const { return double(slices) * SUMS * channels * sizeof(float); }

    DEVICE void load(size_t slice, unsigned channel, float (&terms)[SUMS]) const {
        for (int sum = 0; sum < SUMS; sum++)
            terms[sum] = data[(slice * SUMS + sum) * channels + channel];
    }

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
    /* Each block costs a row of partial sums, so a multiprocessor gets only one, unless the tensor
     * is so large that it takes more to keep the memory busy. */
    constexpr size_t PACKS_A_BLOCK = 16 * BLOCK_THREADS;
    const size_t busy =
        divide_up(size_t{sweep.rows} * sweep.columns, PACKS_A_BLOCK * size_t(gpu.processors));
    Grid grid = sweep_grid(gpu, sweep, std::clamp<size_t>(busy, 1, BLOCKS_PER_PROCESSOR / 2));
    const unsigned channels = sweep.columns * A::SIZE;
    const size_t room = gpu.scratch_bytes / (SUMS * sizeof(float) * channels);
    if (room == 0)
        gpu_fail(gpu, ERR_LIMIT, "%u channels are too many for the GPU's kernels to sum", channels);
    grid.blocks.x = unsigned(std::min<size_t>(grid.blocks.x, room));
    grid.shared_bytes = BLOCK_THREADS * SUMS * sizeof(typename A::Values);
    return {sweep, grid, {gpu.scratch, grid.blocks.x, channels}};
}

/* A thread starts this many slices' loads before it waits for any. */
constexpr unsigned SLICES_AT_ONCE = 8;

/* Terms are Partials, or anything else that has their slices, channels, load and bytes. */
template <int SUMS, typename Terms, typename Finish>
__global__ void finish_sums_kernel(Terms source, Finish finish) {
    const unsigned channel = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned slices = channel < source.channels ? source.slices : 0;
    float totals[SUMS] = {};
    for (unsigned first = threadIdx.y; first < slices; first += SLICES_AT_ONCE * blockDim.y) {
        float terms[SLICES_AT_ONCE][SUMS] = {};
#pragma unroll
        for (unsigned i = 0; i < SLICES_AT_ONCE; i++)
            if (first + i * blockDim.y < slices)
                source.load(first + i * blockDim.y, channel, terms[i]);
#pragma unroll
        for (unsigned i = 0; i < SLICES_AT_ONCE * SUMS; i++)
            totals[i % SUMS] += terms[i / SUMS][i % SUMS];
    }
    sum_down_block(totals);
    if (threadIdx.y == 0 && slices) finish(channel, totals);
}

template <int SUMS, typename Terms, typename Finish>
void finish_sums(Gpu &gpu, const Terms &source, Finish finish) {
    const unsigned down =
                       power_of_two_covering(divide_up(source.slices, SLICES_AT_ONCE), WARP_SIZE),
                   across = BLOCK_THREADS / down;
    const Grid grid = {unsigned(divide_up(source.channels, across)), dim3(across, down),
                       BLOCK_THREADS * SUMS * sizeof(float)};
    const Cost cost = {"finish sums", source.bytes() + source.channels * finish.bytes_per_channel(),
                       double(source.slices) * SUMS * source.channels};
    launch(gpu, cost, finish_sums_kernel<SUMS, Terms, Finish>, grid, source, finish);
}

/* The usual finish: each total goes to a parameter's gradient, where that is wanted. */
template <int SUMS> struct AddToGradients {
    float *gradients[SUMS];

    double bytes_per_channel() const {
        return 2 * sizeof(float) * double(SUMS - std::count(gradients, gradients + SUMS, nullptr));
    }

    DEVICE void operator()(unsigned channel, const float (&totals)[SUMS]) const {
        for (int sum = 0; sum < SUMS; sum++)
            if (gradients[sum]) gradients[sum][channel] += totals[sum];
    }
};
