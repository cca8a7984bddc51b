/* game.h: one game of a mover against itself, recorded for training. */
#pragma once
#include "chess/record.h"
#include "engine/selfplay/mover.h"
#include "match/adjudication.h"
#include "match/book.h"

enum { RANDOM_PLIES_AUTO = -1 };

typedef struct {
    const Book *book; /* Optional. */
    bool chess960;
    int random_plies;  /* Before the record starts. AUTO: none while a file's openings last. */
    int sampled_plies; /* Recorded plies that are chosen at the search's Temperature. */
    int max_plies;     /* A game cut off here has no result. */
    Adjudication adjudication;
    uint64_t seed;
} SelfplayRules;

/* The rules, the number (from 1) and the attempt decide the game. Any attempt but 0 starts after
 * other random moves. `game` is scratch space. A game during which the mover's stop signal came is
 * not to be kept. */
MUST_CHECK Status selfplay_game(Mover *mover, const SelfplayRules *rules, int64_t number,
                                int attempt, Game *game, GameRecord *record, Error *err);
