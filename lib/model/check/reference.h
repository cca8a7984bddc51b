/* reference.h: one draw of positions and weights for a self-check, with the CPU's results for it.
 */
#pragma once
#include "model/check/pass_results.h"
#include "model/check/self_check.h"

/* Start from {0}. */
typedef struct {
    const SelfCheckOptions *options;
    const float *weights;
    float *own_weights;
    Batch *distinct, *batch; /* The few positions, and the whole batch of them. */
    int rows;                /* Of the batch, as many as hold each position equally often. */
    int *sources;            /* The position in each of those. */
    PassResults want, rounded;
} Reference;

/* Call reference_close even after a failure. */
MUST_CHECK Status reference_open(Reference *reference, const SelfCheckOptions *options,
                                 uint64_t seed, Error *err);
void reference_close(Reference *reference);
/* Fills `rounded`, with the results of the same pass in bf16. */
MUST_CHECK Status reference_round(Reference *reference, Error *err);
