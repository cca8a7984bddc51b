/* field.h: the entrants of a tournament. Start from {0}. */
#pragma once
#include "match/entrant.h"
#include "match/ratings.h"

typedef struct {
    Entrant *entrants[RATINGS_MAX_PLAYERS];
    int count;
} Field;

/* `text` is a player, or a training run's folder with any ",Option=value" after it. A run enters up
 * to per_run (2 or more) of its checkpoints, evenly spaced from first to last and named RUN@STEP.
 */
MUST_CHECK Status field_add(Field *field, const char *text, const Limit *limit, int per_run,
                            Error *err);
void field_free(Field *field);

/* The length of the run's folder at the start of a checkpoint's path. */
size_t field_run_length(const char *path);

/* As entrant_open, with a warning for an NNUE that cannot run in integers. */
MUST_CHECK Status field_open_entrant(const char *text, const Limit *limit, Entrant **out,
                                     Error *err);
