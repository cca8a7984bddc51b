/* game_pgn.h: a game in progress as PGN. */
#pragma once
#include "chess/game.h"
#include "chess/pgn.h"

Outcome game_outcome_on_board(const Game *game); /* OUTCOME_UNKNOWN while it goes on. */

/* Appends the game. `unless_over` is its result short of mate and stalemate, since players can
 * pass over any other draw. OUTCOME_UNKNOWN leaves it to the board. */
MUST_CHECK Status game_write_pgn(Buffer *out, const Game *game, Outcome unless_over,
                                 const PgnTag *tags, size_t tag_count, Error *err);
