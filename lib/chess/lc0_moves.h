/* lc0_moves.h: how lc0 numbers moves. Its squares are the mover's: `flip` is XORed with both of a
 * move's, and holds 56 when Black moves. Castling is the king taking its rook, as in a Move. */
#pragma once
#include "chess/types.h"

enum { LC0_MOVE_COUNT = 1858, LC0_POLICY_PLANES = 80 };

/* In lc0's list of 1,858. The move is legal in some position. */
int lc0_move_index(Move move, int flip);
/* The plane of the convolutional policy that holds the move, at its from-square. */
int lc0_move_plane(Move move, int flip);
