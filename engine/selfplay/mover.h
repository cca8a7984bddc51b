/* mover.h: who makes the moves of one thread's games: a search over a net, or a UCI engine. */
#pragma once
#include "match/player.h"
#include "search/search.h"

typedef struct {
    Choice choice;                   /* Its score is the position's, whichever move was sampled. */
    Visit visits[SAMPLE_MAX_VISITS]; /* All zeros unless the search counts them. */
} SearchedMove;

typedef struct {
    const Entrant *entrant;
    SearchSignals *signals;
    Search *search; /* One of these two. */
    Player *engine;
} Mover;

/* Of the entrant it reads the net and its search options, or else the command and its options; and
 * the limit. Both arguments must outlive the mover. Close it even if this fails. */
MUST_CHECK Status mover_open(Mover *mover, const Entrant *entrant, SearchSignals *signals,
                             Error *err);
void mover_close(Mover *mover);

MUST_CHECK Status mover_new_game(Mover *mover, uint64_t seed, Error *err);
/* With `samples`, a net's move is chosen at its Temperature. */
MUST_CHECK Status mover_search(Mover *mover, const Game *game, bool chess960, bool samples,
                               SearchedMove *out, Error *err);
/* Whether the last failure was the engine's own, after which it starts afresh for the next game. */
bool mover_was_at_fault(const Mover *mover);
