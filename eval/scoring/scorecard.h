/* scorecard.h: how well one player predicts the positions of a data set. */
#pragma once
#include "eval/scoring/mean.h"
#include "eval/text/bands.h"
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
    bool is_difference;
    Mean metrics[METRIC_COUNT];
} Slice;

/* Start from {name, band_width}. */
typedef struct {
    const char *name;
    int band_width;
    Slice all, phases[PHASE_COUNT], bands[BAND_COUNT]; /* Bands are by the mover's rating. */
    Slice difference; /* From the baseline, position by position. */
} Scorecard;

/* The move to predict is the one played, or else the engine's choice. */
Marks marks_of_policy(const Sample *sample, const Prediction *prediction);
Marks marks_of_choice(const Sample *sample, Move choice); /* Top-1 alone. */
Marks marks_of(const Model *model, const Sample *sample, const Prediction *prediction);
Phase phase_of(const PackedBoard *board);
void scorecard_add(Scorecard *card, int64_t game, const Sample *sample, const Marks *marks,
                   const Marks *baseline);
