#include "chess/zobrist.h"

#include "base/rng.h"

/* The rows of NO_PIECE and NO_SQUARE stay zero, so updates need no tests for them. */
static struct {
    Hash piece[PIECE_LIMIT][SQUARE_COUNT];
    Hash castling[SQUARE_COUNT], en_passant[SQUARE_COUNT + 1];
    Hash black_to_move;
} keys;

__attribute__((constructor)) static void draw_keys(void) {
    Rng rng = rng_seeded(0, 0);
    for (Square s = 0; s < SQUARE_COUNT; s++) {
        for (int p = 0; p < PIECE_LIMIT; p++)
            if (piece_type(p) <= KING) keys.piece[p][s] = rng_next(&rng);
        keys.castling[s] = rng_next(&rng);
        keys.en_passant[s] = rng_next(&rng);
    }
    keys.black_to_move = rng_next(&rng);
}

static Hash hash_pieces(const Board *b, Bitboard squares) {
    Hash hash = 0;
    while (squares) {
        const Square s = bb_pop(&squares);
        hash ^= keys.piece[b->squares[s]][s];
    }
    return hash;
}

static Hash hash_castling(Bitboard rooks) {
    Hash hash = 0;
    while (rooks) hash ^= keys.castling[bb_pop(&rooks)];
    return hash;
}

Hash zobrist_hash(const Board *b) {
    return hash_pieces(b, board_occupied(b)) ^ hash_castling(b->castling) ^
           keys.en_passant[b->en_passant] ^ (b->side == BLACK ? keys.black_to_move : 0);
}

Hash zobrist_update(Hash hash, const Board *before, Move m, const Board *after) {
    if (move_kind(m) != MOVE_NORMAL) return zobrist_hash(after);
    const Square from = move_from(m), to = move_to(m);
    const Hash *mover = keys.piece[before->squares[from]];
    if (m != MOVE_NONE) hash ^= mover[from] ^ mover[to] ^ keys.piece[before->squares[to]][to];
    return hash ^ keys.black_to_move ^ hash_castling(before->castling ^ after->castling) ^
           keys.en_passant[before->en_passant] ^ keys.en_passant[after->en_passant];
}
