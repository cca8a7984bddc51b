/* nnue.h: nets of the form of configs/nnue.ini, at any width, and the 16-bit fixed point that holds
 * them. The scales are the finest at which no position can overflow, and depend on the weights
 * alone. */
#pragma once
#include "model/net.h"

enum {
    NNUE_CLIPPED_BITS = 14, /* A clipped sum is shifted until 1.0 is 2^14, */
    NNUE_SQUARE_BITS = 13,  /* so that a rounding 15-bit multiply leaves its square's at 2^13. */
};

typedef struct {
    int width;
    ParamId table, bias, output, output_bias; /* Of net_graph(). The biases may be 0 for none. */
    int bits;                                 /* 1.0 is 2^bits in the table, its bias and sums, */
    int output_bits;                          /* and 2^output_bits in the output weights. */
} NnueLayout;

/* False if the net has another form, or weights too large to quantise well. */
bool nnue_layout(const Net *net, NnueLayout *out);
const float *nnue_values(const Net *net, ParamId id); /* NULL for 0. */

/* Rounds an nnue's weights to its fixed point, after which net_write stores them as integers. Other
 * nets stay as they are. Call it before the net is shared. Returns whether it rounded. */
bool nnue_quantise(Net *net);
