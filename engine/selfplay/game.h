/* game.h: one game of a search against itself, recorded for training. */
#pragma once
#include "chess/record.h"
#include "search/search.h"

typedef struct {
    uint64_t nodes;     /* For each move. */
    int random_plies;   /* Played by chance, before the record starts. */
    int sampled_plies;  /* Recorded plies that are chosen at the search's Temperature. */
    int max_plies;      /* A game cut off here has no result. */
    bool records_evals; /* Not for a net without a value head, whose every score is 0. */
} SelfPlayRules;

/* The same seed gives the same game. `game` is scratch space. Leaves the options as they were. */
MUST_CHECK Status selfplay_game(Search *search, const SelfPlayRules *rules, uint64_t seed,
                                Game *game, GameRecord *record, Error *err);
