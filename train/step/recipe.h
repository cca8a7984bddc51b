/* recipe.h: the [train] section of a config (docs/training.md), and the learning-rate schedule. */
#pragma once
#include "model/config.h"
#include "nn/backend.h"
#include "nn/formulas.h"
#include "shard/position_filter.h"

enum { RECIPE_MAX_BATCH = 1 << 22 };

typedef enum { SCHEDULE_COSINE, SCHEDULE_LINEAR, SCHEDULE_CONSTANT, SCHEDULE_STEP } ScheduleKind;

typedef struct {
    ScheduleKind kind;
    double peak_rate;
    double final_share; /* Of the peak rate, at the last step. */
    int64_t warmup_steps, steps;
} LrSchedule;

/* The rate of update `step`, which counts from 1. */
double schedule_rate(const LrSchedule *schedule, int64_t step);

typedef struct {
    LrSchedule schedule;
    OptimizerConfig optimizer;
    Precision precision;
    uint64_t seed;
    int batch;          /* Positions to an update, over all ranks and accumulated parts. */
    int accumulate;     /* Passes that each rank makes for one update. */
    bool splits_to_fit; /* The config leaves that to passes_choose(). */
    float label_smoothing;
    float pair_prior;   /* See pair_prior.h. 0: the biases start at zero. */
    const char *freeze; /* Node patterns; lives as long as the config. */
    size_t shuffle_pool;
    PositionFilter filter; /* Of training and validation alike. */

    int64_t validate_every; /* 0: chosen from the run's length and the cost of validating. */
    int validate_positions;
    int64_t early_stop; /* Validations without a gain that end the run. 0: never. */

    int64_t log_every;
    int64_t checkpoint_every, keep_every; /* In steps. 0: never. */
    double checkpoint_seconds;            /* 0: never. */
    int keep_last;
} Recipe;

MUST_CHECK Status recipe_read(const Config *config, Recipe *recipe, Error *err);
/* Whether a [train] key may change when a run is resumed. */
bool recipe_key_may_change(const char *key);
/* The positions in one pass of one rank. Fails unless the batch divides evenly. */
MUST_CHECK Status recipe_pass_rows(const Recipe *recipe, int ranks, int *rows, Error *err);
