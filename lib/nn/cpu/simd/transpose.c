#include "nn/cpu/simd/transpose.h"

VEC_INLINE void transpose_block(float *to, size_t stride, const float *from, size_t from_stride,
                                int rows, int width, float scale, bool accumulate) {
    Vec columns[LANES];
    load_transposed(columns, from, from_stride, rows, width);
    UNROLL for (int j = 0; j < LANES; j++) {
        if (j >= width) break;
        Vec v = vec_splat(scale) * columns[j];
        if (accumulate) v += vec_load_part(to, rows);
        vec_store_part(to, v, rows);
        to += stride;
    }
}

void transpose(float *to, size_t stride, Matrix from, float scale, bool accumulate) {
    for (size_t i = 0; i < from.rows; i += LANES) {
        for (size_t j = 0; j < from.columns; j += LANES) {
            const int rows = vec_lanes_at(i, from.rows), width = vec_lanes_at(j, from.columns);
            const float *block = from.data + i * from.stride + j;
            float *out = to + j * stride + i;
            if (rows == LANES && width == LANES && !accumulate) {
                transpose_block(out, stride, block, from.stride, LANES, LANES, scale, false);
            } else {
                transpose_block(out, stride, block, from.stride, rows, width, scale, accumulate);
            }
        }
    }
}
