/* feeder.h: threads that load and encode batches ahead of the training step.
 * What comes out does not depend on the number of threads, or on their timing. */
#pragma once
#include "train/data/mix.h"
#include "train/data/teacher.h"

typedef struct {
    MixOptions mix;
    int threads;
    int rank, ranks;
    int passes;               /* Into which this rank's share of a batch is split. */
    Teacher *const *teachers; /* One for each thread, or NULL. */
} FeederOptions;

/* One step's input. */
typedef struct {
    Batch **passes;
    /* Where the stream stands once this step is taken. Each lane's cursor is given by one rank, and
     * is zero on the others. */
    MixCursor cursor;
} StepInput;

typedef struct Feeder Feeder;

/* For a rank that has this many cores. */
int feeder_default_threads(const Backend *backend, int cores);

/* The sources have been weighed. They and the model must outlive it. */
MUST_CHECK Status feeder_start(const DataMix *sources, const Model *model,
                               const FeederOptions *options, const MixCursor *start, Feeder **out,
                               Error *err);
void feeder_stop(Feeder *feeder); /* Accepts NULL. */
/* Until the next step's input is ready. A fault in the data surfaces at the step that needed it,
 * and ends the stream. */
MUST_CHECK Status feeder_wait(Feeder *feeder, Error *err);
/* Waits likewise. The input is valid until the next call. */
MUST_CHECK Status feeder_take(Feeder *feeder, const StepInput **input, Error *err);
