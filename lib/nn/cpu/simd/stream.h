/* stream.h: pieces of the kernels that make one pass over memory. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "nn/cpu/simd/vec.h"

enum { STREAM_AHEAD_BYTES = 2048 };

/* The processor's own prefetcher stops at every page boundary; this one does not. */
VEC_INLINE void stream_ahead(const float *p) {
    __builtin_prefetch((const void *)((uintptr_t)p + STREAM_AHEAD_BYTES), 0, 2);
}

/* For a walk down part of a wide matrix, whose rows the processor does not connect. */
VEC_INLINE void fetch_row_ahead(const float *p, size_t stride, size_t rows) {
    __builtin_prefetch((const void *)((uintptr_t)p + rows * stride * sizeof(float)), 0, 2);
}

VEC_INLINE Vec stream_load(const float *p, int lanes) {
    stream_ahead(p);
    return vec_load_part(p, lanes);
}

VEC_INLINE void stream_store(float *p, Vec v, int lanes) {
    stream_ahead(p);
    vec_store_part(p, v, lanes);
}

/* Writes a gradient in the way that Grad asks. */
VEC_INLINE void stream_put(float *p, Vec v, int lanes, bool accumulate) {
    stream_store(p, accumulate ? v + vec_load_part(p, lanes) : v, lanes);
}

/* to = from, or to += from. */
VEC_INLINE void floats_put(float *to, const float *from, size_t count, bool accumulate) {
    for (size_t i = 0; i < count; i += LANES) {
        const int lanes = vec_lanes_at(i, count);
        const Vec v = vec_load_part(from + i, lanes);
        vec_store_part(to + i, accumulate ? v + vec_load_part(to + i, lanes) : v, lanes);
    }
}

/* to (+)= scale * from */
VEC_INLINE void put_scaled(float *to, float scale, const float *from, size_t count,
                           bool accumulate) {
    size_t j = 0;
    for (; j + LANES <= count; j += LANES) {
        stream_put(to + j, vec_splat(scale) * stream_load(from + j, LANES), LANES, accumulate);
    }
    const int rest = (int)(count - j);
    if (rest)
        stream_put(to + j, vec_splat(scale) * vec_load_part(from + j, rest), rest, accumulate);
}

VEC_INLINE float dot_product(const float *x, const float *weight, size_t count) {
    Vec sum = vec_zero();
    size_t j = 0;
    for (; j + LANES <= count; j += LANES) {
        sum = vec_fma(stream_load(x + j, LANES), vec_load(weight + j), sum);
    }
    const int rest = (int)(count - j);
    if (rest) sum = vec_fma(vec_load_part(x + j, rest), vec_load_part(weight + j, rest), sum);
    return vec_sum(sum);
}

/* sums[j] += x[i * stride + j] over the rows, for j < width. */
VEC_INLINE void add_column_sums(float *sums, const float *x, size_t rows, size_t width,
                                size_t stride) {
    for (size_t j = 0; j < width; j += LANES) {
        const int lanes = vec_lanes_at(j, width);
        Vec sum = vec_zero();
        for (size_t i = 0; i < rows; i++) sum += vec_load_part(x + i * stride + j, lanes);
        vec_store_part(sums + j, sum + vec_load_part(sums + j, lanes), lanes);
    }
}

/* p + offset, where p is optional. */
VEC_INLINE const float *optional_at(const float *p, size_t offset) { return p ? p + offset : NULL; }
