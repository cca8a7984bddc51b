/* conv_sparse.h: a 3x3 convolution of one 8x8 board whose planes are each nearly empty or the same
 * on every square, as a net's inputs are. It costs in proportion to the pieces. */
#pragma once
#include "nn/cpu/simd/winograd_transform.h"

typedef struct {
    size_t in, out;    /* Channels. */
    const float *taps; /* From conv_sparse_pack. */
} SparseFilters;

size_t conv_sparse_floats(size_t in, size_t out) PER_ISA(conv_sparse_floats);
/* `weight` is [out, 3, 3, in]. */
void conv_sparse_pack(float *taps, const float *weight, size_t in, size_t out)
    PER_ISA(conv_sparse_pack);

/* From x of [64, in] to y of [64, out]. Returns false, with y untouched, if the board is so full
 * that Winograd is faster. */
bool conv_sparse_board(float *y, const float *x, SparseFilters filters, BoardFinish finish)
    PER_ISA(conv_sparse_board);
