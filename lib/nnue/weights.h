/* weights.h: an NNUE as floats, and the factors that turn those into 16-bit integers.
 *
 * The feature transformer sums a row for each feature into an accumulator for each side. Layers
 * follow, the first on both accumulators with the mover's first, and the last has one output. */
#pragma once
#include <stddef.h>

#include "base/error.h"
#include "nnue/features.h"

enum { NNUE_MAX_WIDTH = 4096, NNUE_MAX_HIDDEN = 1024, NNUE_MAX_LAYERS = 8 };

typedef enum { NNUE_CRELU, NNUE_SCRELU } NnueActivation;

typedef struct {
    const char *name;
    NnueActivation activation; /* Of its inputs. */
    int inputs, outputs;
    int buckets;    /* 1, or the feature set's output buckets. */
    float *weights; /* [buckets, outputs, inputs] */
    float *bias;    /* [buckets, outputs], optional */
} NnueFloatLayer;

/* It owns none of the memory. */
typedef struct {
    FeatureSet features;
    const char *name; /* Of the feature transformer. */
    int width;
    float *table; /* [features, width] */
    float *bias;  /* [width], optional */
    NnueFloatLayer layers[NNUE_MAX_LAYERS];
    int layer_count;
    float centipawns; /* For the mover, in one unit of the last layer's output. */
} NnueWeights;

static inline size_t nnue_table_count(const NnueWeights *net) {
    return (size_t)nnue_feature_count(&net->features) * (size_t)net->width;
}

static inline size_t nnue_layer_rows(const NnueFloatLayer *layer) {
    return (size_t)layer->buckets * (size_t)layer->outputs;
}

/* Factors that a user fixes, under the names that bullet and its engines give them. */
typedef struct {
    int qa;    /* 1.0 in the feature transformer and the accumulators. */
    int qb;    /* 1.0 in the layers' weights. In their biases it is qa * qb. */
    int scale; /* Centipawns in one unit of the output. */
} NnueFactors;

/* What each tensor's floats are multiplied by. */
typedef struct {
    int accumulator;
    struct {
        double weights, bias; /* 0: the bias keeps its precision. */
    } layers[NNUE_MAX_LAYERS];
} NnueScales;

/* The scales that those factors give, whatever the weights. */
NnueScales nnue_fixed_scales(const NnueWeights *net, NnueFactors factors);
/* Fails, naming the tensor, if some position could overflow the integers at these scales. */
MUST_CHECK Status nnue_check_scales(const NnueWeights *net, const NnueScales *scales, Error *err);
/* The finest powers of two that pass that check. They depend on the weights alone. */
MUST_CHECK Status nnue_finest_scales(const NnueWeights *net, NnueScales *out, Error *err);

/* Rounds the floats to what their integers stand for. */
void nnue_round_weights(const NnueWeights *net, const NnueScales *scales);
/* One value likewise; a scale of 0 leaves it alone. */
float nnue_rounded(float value, double scale);
