/* sweep.cuh: how threads are laid over data.
 *
 * A flat grid strides over packs. A sweep covers a matrix of packs: a thread keeps one column
 * (threadIdx.x, blockIdx.y), so that what belongs to its channels stays in registers, and strides
 * down the rows (threadIdx.y, blockIdx.x). */
#pragma once
#include <algorithm>
#include <climits>

#include "nn/cuda/kernels/access.cuh"

/* As many blocks of BLOCK_THREADS as a multiprocessor holds at once. */
constexpr size_t BLOCKS_PER_PROCESSOR = 8;

inline Grid flat_grid(const Gpu &gpu, size_t count) {
    const size_t blocks =
        std::min(divide_up(count, BLOCK_THREADS), BLOCKS_PER_PROCESSOR * size_t(gpu.processors));
    return {unsigned(std::max<size_t>(blocks, 1)), BLOCK_THREADS, 0};
}

DEVICE size_t flat_first() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
DEVICE size_t flat_step() { return size_t{gridDim.x} * blockDim.x; }

/* One warp for each of `count` items. */
inline Grid warp_grid(size_t count) {
    constexpr unsigned WARPS = 4;
    return {unsigned(divide_up(count, WARPS)), dim3(WARP_SIZE, WARPS), 0};
}

DEVICE unsigned warp_item() { return blockIdx.x * blockDim.y + threadIdx.y; }

struct Sweep {
    unsigned rows, columns;

    DEVICE unsigned column() const { return blockIdx.y * blockDim.x + threadIdx.x; }
    DEVICE bool has_column() const { return column() < columns; }
    /* A thread with no column gets no rows. */
    DEVICE unsigned first_row() const {
        return has_column() ? blockIdx.x * blockDim.y + threadIdx.y : rows;
    }
    DEVICE unsigned row_step() const { return gridDim.x * blockDim.y; }
    DEVICE size_t pack(size_t row) const { return row * columns + column(); }
    /* This thread's part of a vector with a number for each channel; zeros if either is absent. */
    template <typename A> DEVICE typename A::Values channels(const float *vector) const {
        return A::Parameters::load_or_zero(has_column() ? vector : nullptr, column());
    }
};

inline unsigned power_of_two_covering(size_t count, unsigned limit) {
    unsigned power = 1;
    while (power < count && power < limit) power *= 2;
    return power;
}

template <typename A> Sweep make_sweep(Gpu &gpu, size_t rows, size_t width) {
    constexpr size_t MAX_COLUMNS = size_t{65535} * WARP_SIZE;
    if (rows > INT_MAX || width / A::SIZE > MAX_COLUMNS)
        gpu_fail(gpu, ERR_LIMIT, "a tensor of %zu rows of %zu is too large for the GPU's kernels",
                 rows, width);
    return {unsigned(rows), unsigned(width / A::SIZE)};
}

template <typename A> Sweep sweep_of(Gpu &gpu, Tensor t) {
    return make_sweep<A>(gpu, tensor_rows(t), size_t(t.c));
}

inline Grid sweep_grid(const Gpu &gpu, Sweep sweep,
                       size_t blocks_per_processor = BLOCKS_PER_PROCESSOR) {
    const unsigned across = power_of_two_covering(sweep.columns, WARP_SIZE),
                   down = BLOCK_THREADS / across;
    const size_t tiles = divide_up(sweep.columns, across);
    const size_t enough = divide_up(blocks_per_processor * size_t(gpu.processors), tiles);
    const size_t slices = std::clamp<size_t>(divide_up(sweep.rows, down), 1, enough);
    return {dim3(unsigned(slices), unsigned(tiles)), dim3(across, down), 0};
}
