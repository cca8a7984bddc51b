/* zobrist.h: 64-bit position hashes, equal for positions that count as a repetition. They cover the
 * pieces, the turn, and castling and en passant rights, and are the same in every run. */
#pragma once
#include "chess/board.h"

typedef uint64_t Hash;

Hash zobrist_hash(const Board *b);
/* The hash of `after`, given that of `before` and the move between them (MOVE_NONE for a pass). */
Hash zobrist_update(Hash hash, const Board *before, Move m, const Board *after);
