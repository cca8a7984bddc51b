/* feeder.h: threads that load and encode batches ahead of the training step.
 * What comes out does not depend on the number of threads, or on their timing. */
#pragma once
#include "train/data/mix.h"
#include "train/data/teacher.h"

typedef struct {
    int threads;
    int rank, ranks;
    int passes, rows; /* This rank's share of a step is passes * rows positions. */
    uint64_t seed;
    Teacher *const *teachers; /* One for each thread, or NULL. */
} FeederOptions;

/* One step's input. */
typedef struct {
    Batch **passes;
    MixCursor cursor; /* Where the stream stands once this step is taken. */
} StepInput;

typedef struct Feeder Feeder;

/* The mix is the feeder's to read until feeder_stop. */
MUST_CHECK Status feeder_start(Mix *mix, const Model *model, const FeederOptions *options,
                               Feeder **out, Error *err);
void feeder_stop(Feeder *feeder); /* Accepts NULL. */
/* Until the next step's input is ready. A fault in the data surfaces at the step that needed it,
 * and ends the stream. */
MUST_CHECK Status feeder_wait(Feeder *feeder, Error *err);
/* Waits likewise. The input is valid until the next call. */
MUST_CHECK Status feeder_take(Feeder *feeder, const StepInput **input, Error *err);
