/* kernels.h: the integer arithmetic of an NNUE. Every set of kernels gives the same bits. */
#pragma once
#include <stdint.h>

#include "base/cpu.h"
#include "nnue/weights.h"

enum {
    NNUE_BLOCK = 64,        /* Rows start at a cache line, and are padded to a multiple of this. */
    NNUE_DENSE_ROWS = 4,    /* A hidden layer's outputs are padded to a multiple of this. */
    NNUE_CLIPPED_BITS = 14, /* SCReLU stretches a clipped value until 1.0 is nearly 2^14, */
    NNUE_SQUARE_SHIFT = 15, /* and squares it with a rounding 15-bit multiply. */
    NNUE_HIDDEN_ONE = 1 << 13, /* 1.0 in a hidden layer's outputs. */
};

/* An activation of integers in which 1.0 is `one`. */
typedef struct {
    NnueActivation kind;
    int16_t one, stretch;
} NnueClip;

static inline NnueClip nnue_clip(NnueActivation kind, int one) {
    return (NnueClip){kind, (int16_t)one, (int16_t)((1 << NNUE_CLIPPED_BITS) / one)};
}

/* What stands for 1.0 after that activation. */
static inline double nnue_activated_one(NnueActivation kind, int one) {
    const double stretched = one * nnue_clip(kind, one).stretch;
    return kind == NNUE_CRELU ? one : stretched * stretched / (1 << NNUE_SQUARE_SHIFT);
}

typedef struct {
    const int16_t *added[NNUE_MAX_ACTIVE], *removed[NNUE_MAX_ACTIVE];
    int added_count, removed_count;
} NnueChange;

typedef struct {
    /* out = in + the added rows - the removed rows, modulo 2^16. out may be in. */
    void (*update)(const int16_t *in, const NnueChange *change, int width, int16_t *out);
    /* The sum of weights[i] * activation(in[i]). */
    int32_t (*output)(const int16_t *in, NnueClip clip, const int16_t *weights, int width);
    void (*activate)(const int16_t *in, NnueClip clip, int width, int16_t *out);
    /* sums[row] = the sum of weights[row, i] * in[i]. */
    void (*dense)(const int16_t *in, const int16_t *weights, int width, int rows, int32_t *sums);
} NnueKernels;

extern const NnueKernels nnue_avx2, nnue_avx512; /* On x86-64. */
const NnueKernels *nnue_kernels(CpuLevel level);
