/* game_clocks.h: the clocks and the time control as a net sees them in play. UCI never states the
 * base time, so it is taken to be the mover's first clock of the game. */
#pragma once
#include "chess/sample.h"
#include "search/search_limits.h"

/* All zeros at the start of a game. */
typedef struct {
    int64_t base_ms;
    size_t plies; /* At the latest search. Fewer mean a new game, which not every GUI announces. */
} GameClocks;

Clocks game_clocks_update(GameClocks *seen, const Game *game, const SearchLimits *limits);
