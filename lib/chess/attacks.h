/* attacks.h: the squares that a piece attacks. The tables are filled before main() runs.
 *
 * A slider is looked up one line at a time: a multiplication gathers the line's six inner squares
 * into an index. That takes 8 KB, which stays in cache beside a network's weights. */
#pragma once
#include "chess/types.h"

typedef struct {
    Bitboard pawn[COLOR_COUNT][SQUARE_COUNT], knight[SQUARE_COUNT], king[SQUARE_COUNT];
    Bitboard diagonal[SQUARE_COUNT], antidiagonal[SQUARE_COUNT]; /* Without the square itself. */
    Bitboard by_file[8][64]; /* [file][blockers]: attacks along a rank, copied to every rank. */
    Bitboard by_rank[8][64]; /* [rank][blockers]: attacks along the a-file. */
    Bitboard between[SQUARE_COUNT][SQUARE_COUNT], line[SQUARE_COUNT][SQUARE_COUNT];
} AttackTables;

extern AttackTables attack_tables;

static inline Bitboard attacks_pawn(Color c, Square s) { return attack_tables.pawn[c][s]; }
static inline Bitboard attacks_knight(Square s) { return attack_tables.knight[s]; }
static inline Bitboard attacks_king(Square s) { return attack_tables.king[s]; }

/* Everything that a whole set of pawns attacks. */
static inline Bitboard attacks_pawns(Color c, Bitboard pawns) {
    const Bitboard ahead = bb_forward(c, pawns);
    return (ahead & ~BB_FILE_A) >> 1 | (ahead & ~BB_FILE_H) << 1;
}

static inline unsigned attacks_file_index(Bitboard a_file) {
    return (unsigned)((a_file * UINT64_C(0x0080402010080400)) >> 58);
}

/* For a line with at most one square on each file. */
static inline Bitboard attacks_along(Bitboard line, Square s, Bitboard occupied) {
    return line & attack_tables.by_file[square_file(s)][((occupied & line) * bb_file(1)) >> 58];
}

static inline Bitboard attacks_bishop(Square s, Bitboard occupied) {
    return attacks_along(attack_tables.diagonal[s], s, occupied) |
           attacks_along(attack_tables.antidiagonal[s], s, occupied);
}

static inline Bitboard attacks_rook(Square s, Bitboard occupied) {
    const int file = square_file(s), rank = square_rank(s);
    const unsigned on_file = attacks_file_index((occupied >> file) & BB_FILE_A);
    const unsigned on_rank = (occupied >> (8 * rank + 1)) & 63;
    return attack_tables.by_rank[rank][on_file] << file |
           (attack_tables.by_file[file][on_rank] & bb_rank(rank));
}

static inline Bitboard attacks_queen(Square s, Bitboard occupied) {
    return attacks_bishop(s, occupied) | attacks_rook(s, occupied);
}

static inline Bitboard attacks_piece(Piece p, Square s, Bitboard occupied) {
    switch (piece_type(p)) {
    case PAWN: return attacks_pawn(piece_color(p), s);
    case KNIGHT: return attacks_knight(s);
    case BISHOP: return attacks_bishop(s, occupied);
    case ROOK: return attacks_rook(s, occupied);
    case QUEEN: return attacks_queen(s, occupied);
    case KING: return attacks_king(s);
    default: return 0;
    }
}

/* The squares strictly between two, and the whole line through them. Empty unless they line up. */
static inline Bitboard bb_between(Square a, Square b) { return attack_tables.between[a][b]; }
static inline Bitboard bb_line(Square a, Square b) { return attack_tables.line[a][b]; }
