/* winograd_layout.h: where spectra lie in memory, and how many boards they take at a time. */
#pragma once
#include "nn/cpu/simd/prefetch.h"
#include "nn/cpu/simd/winograd_transform.h"

/* Few filters stay in the second-level cache, if the blocks of boards beside them are short. More
 * are fetched again for every block, which must then be long enough to pay for that. */
static inline bool filters_stay_cached(size_t in, size_t out) {
    return FREQUENCIES * in * vec_padded(out) <= (size_t)160 * 1024;
}

/* Multiples of three boards fill whole register tiles. */
static inline size_t block_boards(size_t in, size_t out) {
    return filters_stay_cached(in, out) ? 3 : 12;
}

/* Longer, because a block is the depth of the weight gradient's matmuls. */
static inline size_t gradient_block_boards(size_t in, size_t out) {
    return filters_stay_cached(out, in) ? 6 : 18;
}

/* An odd number of cache lines: strides of a large power of two would share a few cache sets. */
static inline size_t odd_lines(size_t floats) {
    enum { LINE_FLOATS = CACHE_LINE / sizeof(float) };
    return ((floats + LINE_FLOATS - 1) / LINE_FLOATS | 1) * LINE_FLOATS;
}

static inline Spectrum spectrum_layout(size_t rows, size_t channels) {
    const size_t row = channels < 128 ? vec_padded(channels) : odd_lines(channels);
    return (Spectrum){NULL, odd_lines(rows * row), row};
}
