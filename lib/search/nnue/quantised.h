/* quantised.h: an nnue's weights as the kernels read them. An exported net is already rounded; a
 * checkpoint's floats are rounded here in the same way. */
#pragma once
#include "model/net.h"
#include "search/nnue/kernels.h"

typedef struct {
    int width; /* Padded with zeros to whole blocks. */
    int bits;  /* 1.0 is 2^bits in the rows, the bias and their sums. */
    /* Rows of `width`, in one allocation: one for each feature, the bias, and the output weights of
     * the mover and of the other side. */
    int16_t *rows, *bias, *output;
    float centipawns_per_unit, centipawn_bias; /* From the kernels' output. */
} QuantisedNet;

/* Leaves out->rows NULL if the net is not one that nnue_layout takes. */
MUST_CHECK Status quantised_create(const Net *net, QuantisedNet *out, Error *err);
void quantised_free(QuantisedNet *net);

/* Zeroed and aligned for the kernels; NULL without memory. */
int16_t *quantised_allocate_rows(int count, int width);
