/* training.h: the curves of training runs, from their metrics.jsonl. */
#pragma once
#include "eval/report/chart.h"
#include "match/skips.h"

enum {
    CURVE_LOSS,
    CURVE_VAL_LOSS,
    CURVE_TOP1,
    CURVE_VALUE_LOSS,
    CURVE_GATE_SCORE, /* A clean sweep has no Elo to draw. */
    CURVE_GATE_ELO,
    CURVE_GATE_PUZZLES,
    CURVE_SPEED,
    CURVE_COUNT
};

/* Start from {0}, with the name set. */
typedef struct {
    const char *name;
    Curve curves[CURVE_COUNT];
    double last_loss; /* The mean over the last tenth of the steps, as in the run's summary. */
} TrainingRun;

/* Where a run went back to an earlier step, its later figures count. */
MUST_CHECK Status training_read(const char *path, TrainingRun *run, Skips *skips, Error *err);
void training_free(TrainingRun *run);
void training_write(Buffer *page, const TrainingRun *runs, int count);
