/* binpack_chain.h: the coding of a binpack's chains, as its reader and writer share it. A chain is
 * a whole position, and then for each one that follows its move and score in a few bits. */
#pragma once
#include "pgn2bin/formats/binary.h"

#define BINPACK_MAGIC "BINP"

enum {
    BINPACK_HEADER_BYTES = 8,
    STEM_MOVE = 24,
    STEM_SCORE = 26,
    STEM_PLY = 28,
    STEM_CLOCK = 30,
    STEM_FURTHER = 32,
    STEM_BYTES = 34,
    STEM_MAX_PLY = 0x3fff,
    /* Codes beyond 2 * type + colour. */
    CODE_PASSED_PAWN = 12,
    CODE_CASTLING_ROOK = 13,
    CODE_KING_TO_MOVE = 15,
};

static inline uint16_t zigzag(int16_t value) {
    return (uint16_t)(value >= 0 ? 2 * value : -2 * value - 1);
}
static inline int16_t unzigzag(uint16_t code) {
    return (int16_t)(code & 1 ? -(code >> 1) - 1 : code >> 1);
}
/* The bits that tell one of so many choices. */
static inline int choice_bits(int count) {
    return count <= 1 ? 0 : 32 - __builtin_clz((unsigned)count - 1);
}

/* Its kinds are ours with castling and en passant swapped, so this goes both ways. */
static inline unsigned swap_kind(unsigned kind) { return kind ^ kind >> 1; }

/* A piece's moves with no regard to checks, in the order in which they are numbered. */
typedef struct {
    Bitboard targets;
    int each;       /* 4 for promotions, else 1. */
    Bitboard rooks; /* To castle with; these come last. */
    int count;
} PieceMoves;

static ALWAYS_INLINE PieceMoves piece_moves(const Board *board, Square from) {
    const Color us = board_side(board);
    const Bitboard ours = board->by_color[us], occupied = board_occupied(board);
    const PieceType type = piece_type(board->squares[from]);
    PieceMoves moves = {.each = 1};
    if (type == PAWN) {
        const int rank = square_rank(square_relative(us, from));
        const Bitboard step = bb_forward(us, bb_square(from)) & ~occupied;
        const Bitboard passed = board->en_passant == NO_SQUARE ? 0 : bb_square(board->en_passant);
        moves.targets = (attacks_pawn(us, from) & ((occupied ^ ours) | passed)) | step |
                        (rank == 1 ? bb_forward(us, step) & ~occupied : 0);
        moves.each = rank == 6 ? 4 : 1;
    } else {
        moves.targets = attacks_piece(board->squares[from], from, occupied) & ~ours;
        moves.rooks = type == KING ? board->castling & ours : 0;
    }
    moves.count = moves.each * bb_count(moves.targets) + bb_count(moves.rooks);
    return moves;
}
