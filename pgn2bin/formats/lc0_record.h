/* lc0_record.h: a position in one of lc0's training chunks. Every value is the mover's. */
#pragma once
#include "chess/lc0_moves.h"

enum {
    LC0_V6_BYTES = 8356,
    LC0_V7_BYTES = 8396, /* V6, and more after it. */
    LC0_BOARDS = 8,
    LC0_PLANES_A_BOARD = 13,
    LC0_FLAG_DROPPED = 64,
    /* q = tanh(centipawns / this), as the trainer's default eval_scale has it. */
    LC0_EVAL_SCALE = 400,
};

typedef struct __attribute__((packed)) {
    uint32_t version, input_format;
    float shares[LC0_MOVE_COUNT]; /* -1 for an illegal move. */
    /* The newest board first: the mover's pieces, the other side's, and whether it is a repeat. */
    uint64_t planes[LC0_BOARDS][LC0_PLANES_A_BOARD];
    uint8_t castling[2][2]; /* The mover's long and short, then the other side's. */
    uint8_t side, halfmoves, flags, unused;
    float root_q, best_q, root_d, best_d, root_m, best_m, plies_left, result_q, result_d;
    float played_q, played_d, played_m, net_q, net_d, net_m;
    uint32_t visits;
    uint16_t played, best;
    float divergence, reserved;
} Lc0Record;

_Static_assert(sizeof(Lc0Record) == LC0_V6_BYTES, "layout");

/* Between a bitboard and a plane, either way: the a-file is a byte's highest bit, and Black sees
 * the ranks reversed. */
static inline uint64_t lc0_plane(uint64_t bits, Color mover) {
    bits = (bits >> 1 & UINT64_C(0x5555555555555555)) | (bits & UINT64_C(0x5555555555555555)) << 1;
    bits = (bits >> 2 & UINT64_C(0x3333333333333333)) | (bits & UINT64_C(0x3333333333333333)) << 2;
    bits = (bits >> 4 & UINT64_C(0x0f0f0f0f0f0f0f0f)) | (bits & UINT64_C(0x0f0f0f0f0f0f0f0f)) << 4;
    return mover == WHITE ? bits : bb_flip_ranks(bits);
}
