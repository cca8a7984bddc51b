/* packed.h: a position in 40 bytes, with no hash or check information, that is cheap to replay. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "chess/board.h"

typedef struct {
    Bitboard kind[3]; /* Bit planes of 1 + PieceType; all clear on an empty square. */
    Bitboard black;
    uint8_t castling[2]; /* By Color: a bit for the file of each rook that may still castle. */
    uint8_t side;        /* The Color to move. */
    uint8_t en_passant;  /* The target square if that capture is legal, else NO_SQUARE. */
    uint8_t halfmoves;   /* Since a capture or pawn move; stops at 255. */
    uint8_t chess960;    /* Only decides how castling is written. */
    uint16_t ply;        /* 2 * (move number - 1) + side; stops at 65535. */
} PackedBoard;

static inline Bitboard packed_occupied(const PackedBoard *board) {
    return board->kind[0] | board->kind[1] | board->kind[2];
}

static inline Bitboard packed_color(const PackedBoard *board, Color color) {
    return color == WHITE ? packed_occupied(board) ^ board->black : board->black;
}

/* The pieces of one type, of both colours. */
static inline Bitboard packed_type(const PackedBoard *board, PieceType type) {
    const Bitboard code = (Bitboard)type + 1;
    return (board->kind[0] ^ ((code & 1) - 1)) & (board->kind[1] ^ ((code >> 1 & 1) - 1)) &
           (board->kind[2] ^ ((code >> 2) - 1));
}

void packed_from_board(PackedBoard *packed, const Board *board);
void packed_to_board(const PackedBoard *packed, Board *board);
void packed_start(PackedBoard *packed);
bool packed_is_start(const PackedBoard *packed);
/* For bytes that came from outside: whether they are exactly what a valid Board packs to. */
bool packed_is_valid(const PackedBoard *packed);

/* The rare path of packed_make. */
bool packed_make_slowly(PackedBoard *board, Move move);

/* Plays a stored move. It does not prove the move legal, but refuses any that would leave a board
 * unsafe to work with, such as one without a king. */
static inline bool packed_make(PackedBoard *board, Move move) {
    const Square from = move_from(move), to = move_to(move);
    const Color us = (Color)board->side;
    const Bitboard source = bb_square(from), target = bb_square(to), path = source | target;
    const Bitboard occupied = packed_occupied(board), ours = packed_color(board, us);
    const Bitboard pawns = packed_type(board, PAWN), kings = board->kind[1] & board->kind[2];
    const bool is_pawn = (pawns & source) != 0, is_king = (kings & source) != 0;
    const bool pawn_beside = (attacks_pawn(us, to ^ 8) & pawns & ~ours) != 0;
    const Bitboard wrong =
        (source & ~ours) | (target & (ours | kings)) | (is_pawn * target & (BB_RANK_1 | BB_RANK_8));
    /* One test for every rare case, as real games make several tests unpredictable. */
    if (__builtin_expect((wrong | move >> 12 | (is_pawn & ((from ^ to) == 16) & pawn_beside)) != 0,
                         0))
        return packed_make_slowly(board, move);

    for (int i = 0; i < 3; i++)
        board->kind[i] =
            (board->kind[i] & ~path) | (-(Bitboard)((board->kind[i] & source) != 0) & target);
    board->black = (board->black & ~path) | (-(Bitboard)us & target);
    const Bitboard lost = path | is_king * bb_back_rank(us);
    board->castling[WHITE] &= (uint8_t)~lost;
    board->castling[BLACK] &= (uint8_t) ~(lost >> 56);
    const bool is_quiet = !is_pawn & !(occupied & target);
    board->halfmoves = (uint8_t)((board->halfmoves + (board->halfmoves < UINT8_MAX)) * is_quiet);
    board->ply += board->ply < UINT16_MAX;
    board->side ^= 1;
    board->en_passant = NO_SQUARE;
    return true;
}
