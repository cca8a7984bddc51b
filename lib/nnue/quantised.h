/* quantised.h: an NNUE's integers, as the kernels read them, and its layers' forward pass. It never
 * changes after it is made, so one copy serves every thread. */
#pragma once
#include "nnue/kernels.h"

typedef struct {
    NnueClip clip;   /* Of its inputs. */
    int width, rows; /* Its inputs, and each bucket's outputs, both padded with zeros. */
    bool has_buckets;
    int16_t *weights; /* [buckets, rows, width] */
    /* A hidden layer's: */
    int64_t *bias;     /* [buckets, rows] */
    int64_t sum_one;   /* 1.0 in its sums and its bias, */
    int64_t to_hidden; /* and the fixed-point factor from that to NNUE_HIDDEN_ONE. */
} QuantisedLayer;

typedef struct {
    FeatureSet features;
    int width;      /* Of one side's accumulator, padded with zeros. */
    int16_t *table; /* A row for each feature, and then the bias. */
    const int16_t *bias;
    QuantisedLayer layers[NNUE_MAX_LAYERS];
    int layer_count;
    /* From the last layer's sum. */
    float centipawns_per_unit, centipawn_bias[NNUE_MAX_OUTPUT_BUCKETS];
} QuantisedNnue;

/* Rounds as nnue_round_weights does. The scales must have passed nnue_check_scales. */
MUST_CHECK Status quantised_create(const NnueWeights *weights, const NnueScales *scales,
                                   QuantisedNnue **out, Error *err);
void quantised_free(QuantisedNnue *net); /* Accepts NULL. */

/* Centipawns for the mover, whose accumulator is `ours`. Absurd weights can make it a NaN. */
float quantised_forward(const QuantisedNnue *net, const NnueKernels *kernels, const int16_t *ours,
                        const int16_t *theirs, Bitboard occupied);
