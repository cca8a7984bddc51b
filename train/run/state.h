/* state.h: all that a run must remember besides its learner, and its form in a checkpoint. */
#pragma once
#include "model/checkpoint.h"
#include "train/data/mix.h"
#include "train/step/gpu_check.h"

/* What tells one choice of data sets from another. */
typedef struct {
    int count;
    uint64_t fingerprints[SOURCES_MAX];
    double shares[SOURCES_MAX];
} DataIdentity;

DataIdentity data_identity(const DataMix *sources);

enum { RUN_STATE_VERSION = 2 };

/* Plain data, so that it can be sent to other ranks. */
typedef struct {
    int version; /* As it was read. Under version 1, validation scored other positions. */
    int64_t step;
    int lanes;
    int pass_rows; /* If the batch had to be split to fit; else 0. */
    KernelChoice kernels;
    MixCursor cursor;
    DataIdentity data, validation_data;
    uint64_t teacher;          /* Its fingerprint, or 0 for none. */
    double train_s;            /* Spent on steps, over all starts. */
    int64_t best_step;         /* -1 until the first validation. */
    double best_loss;          /* The validation loss at best_step. */
    int64_t stale_validations; /* Since best_step. */
    int64_t metrics_bytes;     /* The length of metrics.jsonl at this step. */
} RunState;

/* The training loss of each step so far. Start from {0}. */
typedef struct {
    float *values;
    size_t count, capacity;
} LossHistory;

/* Gives `loss` to every step up to `step` that has none yet. */
MUST_CHECK Status history_fill(LossHistory *history, int64_t step, double loss, Error *err);
/* Means over the first and the last tenth of the steps. NaN when there are none. */
double history_first_loss(const LossHistory *history);
double history_last_loss(const LossHistory *history);

/* Fills the checkpoint's step, state and history. */
MUST_CHECK Status run_state_save(const RunState *state, const LossHistory *history,
                                 Checkpoint *checkpoint, Error *err);
MUST_CHECK Status run_state_restore(const Checkpoint *checkpoint, RunState *state,
                                    LossHistory *history, Error *err);
