/* scorecard.h: how well one net predicts the positions of a data set. Start from {0}. */
#pragma once
#include "eval/bands.h"
#include "eval/mean.h"
#include "model/model.h"

typedef enum {
    METRIC_TOP1,
    METRIC_TOP3,
    METRIC_LOG_LOSS,
    METRIC_VALUE_MAE,
    METRIC_RESULT_MSE,
    METRIC_COUNT
} Metric;
typedef enum { PHASE_OPENING, PHASE_MIDDLEGAME, PHASE_ENDGAME, PHASE_COUNT } Phase;
extern const char *const phase_names[PHASE_COUNT];

/* Of one position. NAN where the net lacks the head or the position lacks the target. */
typedef struct {
    double metrics[METRIC_COUNT];
} Marks;

typedef struct {
    int64_t positions;
    Mean metrics[METRIC_COUNT];
} Slice;

typedef struct {
    Slice all, phases[PHASE_COUNT], bands[BAND_COUNT]; /* Bands are by the mover's rating. */
    Slice difference; /* From the baseline, position by position. */
} Scorecard;

/* The move to predict is the one played, or else the engine's choice. */
Marks marks_of_policy(const Sample *sample, const Prediction *prediction);
Marks marks_of(const Model *model, const Sample *sample, const Prediction *prediction);
Phase phase_of(const PackedBoard *board);
void scorecard_add(Scorecard *card, int64_t game, const Sample *sample, const Marks *marks,
                   const Marks *baseline);
