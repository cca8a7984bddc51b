/* binary.h: what the trainers' binary formats share. */
#pragma once
#include "pgn2bin/formats/format.h"

/* How many of the first bytes can be parsed on their own; 0 if more must be read to tell. */
typedef size_t WholeBytes(const uint8_t *bytes, size_t size);
/* For InputFormat.take. The last batch of a file that is cut short ends in a part of a record. */
MUST_CHECK Status binary_take(OpenInput *in, InputBatch *batch, WholeBytes *whole_bytes,
                              Error *err);

static inline const uint8_t *batch_bytes(const InputBatch *batch) {
    return (const uint8_t *)batch->data.data;
}
/* Both name the byte at `at`, which points into the batch's data. */
void binary_skip(InputBatch *batch, Fate fate, const uint8_t *at, const char *cause);
Status binary_fail(const InputBatch *batch, const uint8_t *at, const char *cause, Error *err);

/* A nibble list has a 4-bit code for each occupied square, by rising square, low half first. These
 * turn it to and from a bitboard for each bit of the codes. False for over 32 pieces. */
bool nibbles_to_planes(Bitboard occupied, const uint8_t nibbles[16], Bitboard planes[4]);
void nibbles_from_codes(Bitboard occupied, const uint8_t codes[SQUARE_COUNT], uint8_t nibbles[16]);
/* The squares that have this code. */
static inline Bitboard planes_select(Bitboard occupied, const Bitboard planes[4], unsigned code) {
    for (int bit = 0; bit < 4; bit++) occupied &= code >> bit & 1 ? planes[bit] : ~planes[bit];
    return occupied;
}

/* Completes a position that has its pieces, side, rights and counters: checks it, and drops the
 * rights that it cannot have. */
MUST_CHECK Status position_settle(PackedBoard *position, Board *board, Error *err);
/* Adds pieces of a type to a position, which gets their colours apart. */
static inline void position_put(PackedBoard *position, PieceType type, Bitboard squares) {
    for (int bit = 0; bit < 3; bit++) position->kind[bit] |= (type + 1) >> bit & 1 ? squares : 0;
}

/* A result as the mover's -1, 0 or 1. */
static inline Outcome outcome_of_mover(Color mover, int result) {
    return (Outcome)(OUTCOME_DRAW + (mover == WHITE ? -result : result));
}
static inline int result_of_mover(Color mover, Outcome outcome) {
    const int whites = outcome == OUTCOME_UNKNOWN ? 0 : OUTCOME_DRAW - (int)outcome;
    return mover == WHITE ? whites : -whites;
}
