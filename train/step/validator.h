/* validator.h: the losses on a fixed set of held-out positions. */
#pragma once
#include "shard/draw.h"
#include "train/step/losses.h"

/* Start from {0}. With no positions it holds nothing, and must not be run. */
typedef struct {
    const Model *model;
    Network *network;
    Batch *batch;
    const Sample *samples;
    int count;
} Validator;

/* The positions must outlive it. */
MUST_CHECK Status validator_open(Validator *validator, const Model *model, Backend *backend,
                                 const Draw *positions, int max_rows, Error *err);
void validator_close(Validator *validator);
/* weights is one of the graph's flat arrays. on_batch is called after each batch. */
MUST_CHECK Status validator_run(Validator *validator, const float *weights, void (*on_batch)(void),
                                Losses *losses, Error *err);
