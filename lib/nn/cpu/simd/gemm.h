/* gemm.h: the register-tile matmul under every tuned kernel, on one thread and for
 * operands that are already in cache. Each result is one chain of fused multiply-adds in depth
 * order, so it does not depend on the row that it is in, nor on how many rows there are. */
#pragma once
#include "nn/cpu/simd/prefetch.h"
#include "nn/cpu/simd/vec.h"

enum { TILE_ROWS = 6, PANEL = TILE_VECTORS * LANES };

/* Element (i, k) is data[i / TILE_ROWS * tile + i % TILE_ROWS * row + k * step]. */
typedef struct {
    const float *data;
    size_t row, step, tile;
} Left;

/* Element (k, j) is data[j / PANEL * panel + k * step + j % PANEL]. Rows are read in whole
 * vectors, so each must be readable up to vec_padded(columns). */
typedef struct {
    const float *data;
    size_t step, panel;
} Right;

/* out[rows, columns] = left[rows, depth] right[depth, columns] + bias + addend. */
typedef struct {
    size_t rows, columns, depth;
    Left left;
    Right right;
    float *out;
    size_t out_row;
    const float *bias;   /* [columns], or NULL. */
    const float *addend; /* Laid out like out, which it may be; or NULL. */
    Prefetch *prefetch;  /* Or NULL. */
} Gemm;

void gemm_run(const Gemm *p) PER_ISA(gemm_run);

/* How many prefetch steps such a matmul takes. */
static inline size_t gemm_steps(size_t rows, size_t columns, size_t depth) {
    return (rows + TILE_ROWS - 1) / TILE_ROWS * ((columns + PANEL - 1) / PANEL) * depth;
}

static inline Left left_rows(const float *data, size_t stride) {
    return (Left){data, stride, 1, TILE_ROWS * stride};
}

static inline Left left_transposed(const float *data, size_t stride) {
    return (Left){data, 1, stride, TILE_ROWS};
}

static inline Right right_rows(const float *data, size_t stride) {
    return (Right){data, stride, PANEL};
}

/* Panels of [depth][PANEL], one after another: the layout that streams best. */
static inline Right right_packed(const float *data, size_t depth) {
    return (Right){data, PANEL, depth * PANEL};
}

static inline size_t packed_floats(size_t depth, size_t columns) {
    return (columns + PANEL - 1) / PANEL * PANEL * depth;
}

static inline size_t packed_offset(size_t depth, size_t k, size_t column) {
    return (column / PANEL * depth + k) * PANEL + column % PANEL;
}
