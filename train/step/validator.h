/* validator.h: the losses on a fixed set of held-out positions. */
#pragma once
#include "train/data/mix.h"
#include "train/step/losses.h"

/* Start from {0}. With no positions it holds nothing, and must not be run. */
typedef struct {
    const Model *model;
    Network *network;
    Batch *batch;
    Sample *samples;
    int count;
} Validator;

MUST_CHECK Status validator_open(Validator *validator, const Model *model, Backend *backend,
                                 const DataMix *sources, Split split, int max_positions,
                                 int max_rows, Error *err);
void validator_close(Validator *validator);
/* weights is one of the graph's flat arrays. on_batch is called after each batch. */
MUST_CHECK Status validator_run(Validator *validator, const float *weights, void (*on_batch)(void),
                                Losses *losses, Error *err);
