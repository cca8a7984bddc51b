/* uci_moves.h: the 1,968 moves that UCI text could ever name. First come the 1,792 that a queen or
 * a knight could make, ordered by from-square and then to-square. The 176 promotions follow in the
 * same order, each to a knight, a bishop, a rook and a queen. */
#pragma once
#include "chess/types.h"

enum { UCI_MOVE_COUNT = 1968 };

/* The to-square as UCI writes it: g1 or c1 for standard castling, the rook's for Chess960's. */
Square uci_move_to(Move move);
/* promotion is NO_PIECE_TYPE for none. -1 if no piece could make such a move. */
int uci_move_index(Square from, Square to, PieceType promotion);
