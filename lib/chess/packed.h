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
    uint8_t passed;      /* The square that a double push has just passed over, or 0. */
    uint8_t halfmoves;   /* Since a capture or pawn move; stops at 255. */
    uint8_t chess960;
    uint16_t ply; /* 2 * (move number - 1) + side; stops at 65535. */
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
