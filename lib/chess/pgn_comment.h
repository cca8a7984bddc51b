/* pgn_comment.h: the [%eval], [%clk], [%best] and [%visits] commands. Private to pgn_moves.c. */
#pragma once
#include "chess/pgn_fields.h"

/* Applies a comment that follows the game's moves so far; `side` is to move after them. */
void pgn_apply_comment(GameRecord *game, TextSpan comment, Color side);
/* Comments name their moves without a board. This makes legal moves of them, and drops the rest. */
void pgn_resolve_comment_moves(GameRecord *game);
