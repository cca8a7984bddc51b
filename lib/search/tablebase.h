/* tablebase.h: Syzygy endgame tables, through Fathom. Fathom holds one set for the whole process
 * and takes no locks, so this counts its users and lets one thread in at a time. */
#pragma once
#include "chess/game.h"
#include "chess/movegen.h"

/* For the side to move. A win that the fifty-move rule spoils is a draw. */
typedef enum { TABLEBASE_UNKNOWN, TABLEBASE_LOSS, TABLEBASE_DRAW, TABLEBASE_WIN } TablebaseResult;

/* Moves one user from one path (folders joined by ':', or "" for none) to another. The files are
 * checked first, since Fathom exits on a bad one. On failure the user keeps the old path. */
MUST_CHECK Status tablebase_switch(const char *old_path, const char *new_path, Error *err);
void tablebase_release(const char *path);

/* The rest is for current users only. */
int tablebase_max_pieces(void);
/* Knows a position only just after a capture or a pawn move. */
TablebaseResult tablebase_probe(const Board *board);
/* Keeps the moves with the best result. A win is kept whichever of them is played each time. */
TablebaseResult tablebase_filter_root(const Game *game, MoveList *moves);
