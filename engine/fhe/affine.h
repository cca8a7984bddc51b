/* affine.h: a linear function of encrypted values that has not been computed yet. Convolutions,
 * norms, sums and constants gather in one, so that all of them together cost a single level. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

/* Every value is a grid of 64 cells by some channels. The cells are a board's squares or, for a net
 * of dense layers, 64 different boards. */
enum { CELLS = 64, SIDE = 8, AFFINE_MAX_TERMS = 4 };

typedef struct {
    int source, source_channels; /* The source is a stage of the plan. */
    int kernel;                  /* 0: each channel is only scaled. */
    double *weights;             /* [channels][kernel][kernel][source_channels], or [channels] */
} Term;

typedef struct {
    int channels, term_count;
    Term terms[AFFINE_MAX_TERMS];
    double *bias; /* [CELLS][channels] */
} Affine;

/* Each of these fills a zeroed *out, which the caller frees even on failure. */
MUST_CHECK Status affine_constant(int channels, Affine *out, Error *err); /* Zero. */
MUST_CHECK Status affine_identity(int source, int channels, Affine *out, Error *err);
/* x must only scale its sources. Weights are [channels][kernel][kernel][x->channels]. */
MUST_CHECK Status affine_convolve(const Affine *x, int channels, int kernel, const float *weights,
                                  const float *bias, Affine *out, Error *err);

MUST_CHECK Status affine_add(Affine *sum, const Affine *other, Error *err);
/* One channel becomes factor * itself + offset. */
void affine_rescale(Affine *x, int channel, double factor, double offset);
bool affine_only_scales(const Affine *x);
void affine_free(Affine *x);

/* The cell that a kernel's tap reads for `cell`, or -1 off the board. */
static inline int tap_cell(int cell, int kernel, int tap) {
    const int row = cell / SIDE + tap / kernel - kernel / 2;
    const int column = cell % SIDE + tap % kernel - kernel / 2;
    return row < 0 || row >= SIDE || column < 0 || column >= SIDE ? -1 : row * SIDE + column;
}
