/* transpose.h: reading a matrix by columns. */
#pragma once
#include <stdbool.h>

#include "nn/cpu/simd/vec.h"

/* columns[j][i] = from[i * stride + j] for i < rows and j < width, both at most LANES; else 0. */
VEC_INLINE void load_transposed(Vec columns[LANES], const float *from, size_t stride, int rows,
                                int width) {
    UNROLL for (int i = 0; i < LANES; i++) {
        columns[i] = i < rows ? vec_load_part(from + (size_t)i * stride, width) : vec_zero();
    }
    vec_transpose(columns);
}

/* Element (i, j) is data[i * stride + j]. */
typedef struct {
    const float *data;
    size_t rows, columns, stride;
} Matrix;

/* to[j * stride + i] = scale * from(i, j), or += that. */
void transpose(float *to, size_t stride, Matrix from, float scale, bool accumulate)
    PER_ISA(transpose);
