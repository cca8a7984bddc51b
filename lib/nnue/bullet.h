/* bullet.h: bullet's quantised.bin, which is 16-bit tensors end to end with no header, so whoever
 * reads one must be told the net's form. docs/nnue.md gives the layout. */
#pragma once
#include "base/buffer.h"
#include "nnue/weights.h"

typedef struct {
    NnueFactors factors;
    bool transposed; /* Layers' weights are [output][input]; otherwise [input][output]. */
} BulletLayout;

/* Appends the file. Fails if the integers cannot hold the weights. */
MUST_CHECK Status bullet_net_write(const NnueWeights *net, BulletLayout layout, Buffer *out,
                                   Error *err);
/* Fills the net's floats from a file, which must have the size of that net. */
MUST_CHECK Status bullet_parse(const void *bytes, size_t size, BulletLayout layout,
                               const NnueWeights *net, Error *err);
/* Appends, in lines for people, all that an engine must know to read the net's file. */
void bullet_describe(const NnueWeights *net, BulletLayout layout, Buffer *out);
