/* ratings.h: one rating for each player of a tournament, fitted to all of its games at once. */
#pragma once
#include <stddef.h>

#include "base/error.h"
#include "match/stats.h"

enum { RATINGS_MAX_PLAYERS = 128, NO_ANCHOR = -1 };

typedef struct {
    int first, second;
    Outcomes pairs; /* Pentanomial, from the first player's side. */
} Encounter;

typedef struct {
    double elo;
    double err95; /* Against the anchor, or the mean. NAN for the anchor, and with no variance. */
} Rating;

typedef struct {
    int player_count;
    int anchor; /* The player whose rating is anchor_elo. With NO_ANCHOR, the mean is. */
    double anchor_elo;
    Rating ratings[RATINGS_MAX_PLAYERS];
    /* Some players won or lost every game against the rest, so no finite gap is likeliest. One
     * drawn game was assumed in each encounter across such a gap, which understates it. */
    bool assumed_draws;
} RatingFit;

/* Reads the first three fields of `fit` and fills the others. Fails if no games link two players.
 */
MUST_CHECK Status ratings_fit(const Encounter *encounters, size_t count, RatingFit *fit,
                              Error *err);
/* Fills order[] with the players, the strongest first. */
void ratings_rank(const Rating *ratings, int count, int *order);
