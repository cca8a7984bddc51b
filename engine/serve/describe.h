/* describe.h: moves, games and scores as JSON. Each returns NULL without memory. */
#pragma once
#include "base/json.h"
#include "chess/game.h"
#include "search/report.h"

/* uci, san, from and to; promotion or rook where they apply. */
json_t *describe_move(const Board *board, Move move);
/* The last position with its legal moves and any ending, and each move that led to it. */
json_t *describe_game(const Game *game);
json_t *describe_ending(const Game *game); /* Its name, or null. */
/* eval, mate and wdl, turned to White's side from that of the player to move. */
json_t *describe_score(const SearchLine *line, Color mover);
/* move, san, pv and pv_san. */
json_t *describe_line(const Board *board, const SearchLine *line);
/* Adds the members of `more` to `object` and releases `more`; or releases both. */
json_t *describe_both(json_t *object, json_t *more);
