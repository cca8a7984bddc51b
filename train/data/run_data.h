/* run_data.h: what a run trains on and what it validates on, with no game on both sides. */
#pragma once
#include "model/net.h"
#include "train/data/sources.h"

/* Start from {0}, and do not move it. */
typedef struct {
    DataMix train;
    DataMix apart;   /* --val-data. With none, validation uses the val splits of `train`. */
    Draw validation; /* The fixed positions to validate on. */
    GameSet held_out, trained_on;
} RunData;

typedef struct {
    const Model *model;
    const Net *teacher; /* Or NULL. */
    PositionFilter filter;
    int validate_positions;
    bool is_quiet; /* Logs nothing. */
    /* For a run that began with a single lane: it goes on with all its games, in shares that go by
     * all their positions. */
    bool keeps_first_stream;
} RunDataOptions;

/* Once `train` and `apart` are open: weighs them, and draws the validation. Fails if a data set has
 * nothing to train on, or the two sides cannot be kept apart. Every rank comes to the same. */
MUST_CHECK Status run_data_prepare(RunData *data, const RunDataOptions *options, Error *err);
void run_data_close(RunData *data);

/* Whether some position that will be trained on has a target for the head. */
MUST_CHECK Status run_data_trains_head(const RunData *data, const Model *model, int head,
                                       bool *is_trained, Error *err);
