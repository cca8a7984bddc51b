/* kernels.h: the integer arithmetic of an nnue. Every set of kernels gives the same bits. */
#pragma once
#include <stdint.h>

#include "model/nnue.h"
#include "model/sparse.h"

enum {
    NNUE_BLOCK = 64,     /* Widths are padded to a multiple of this. */
    NNUE_ALIGNMENT = 64, /* Of every row, in bytes. */
};

typedef struct {
    const int16_t *added[SPARSE_MAX_ACTIVE], *removed[SPARSE_MAX_ACTIVE];
    int added_count, removed_count;
} NnueChange;

typedef struct {
    /* out = in + the added rows - the removed rows, modulo 2^16. */
    void (*update)(const int16_t *in, const NnueChange *change, int width, int16_t *out);
    /* The sum of weights[i] * clip(sums[i])^2, where 1.0 in `sums` is 2^bits. */
    int32_t (*output)(const int16_t *accumulators, const int16_t *weights, int width, int bits);
} NnueKernels;

extern const NnueKernels nnue_portable, nnue_avx2;
