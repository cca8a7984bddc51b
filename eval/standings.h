/* standings.h: a tournament's results, and their output. */
#pragma once
#include <jansson.h>

#include "eval/field.h"
#include "match/match.h"

typedef struct {
    int64_t games, half_points;
} Tally;

/* Start from {0}, with the field and the fit's anchor set. */
typedef struct {
    const Field *field;
    Tally against[RATINGS_MAX_PLAYERS][RATINGS_MAX_PLAYERS];
    int64_t forfeits[RATINGS_MAX_PLAYERS][FORFEIT_COUNT];
    Encounter encounters[RATINGS_MAX_PLAYERS * RATINGS_MAX_PLAYERS / 2];
    size_t encounter_count;
    RatingFit fit;
} Standings;

void standings_add(Standings *standings, int first, int second, const MatchResult *result);
MUST_CHECK Status standings_fit(Standings *standings, Error *err);
/* Fails if faults ended too many of all the games, or one player's own too many of its games. */
MUST_CHECK Status standings_check_forfeits(const Standings *standings, Error *err);
/* The strongest first, with a crosstable if it fits. */
MUST_CHECK Status standings_print(const Standings *standings, Error *err);
/* An array, in the field's order. */
json_t *standings_json(const Standings *standings);
