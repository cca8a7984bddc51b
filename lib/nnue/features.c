#include "nnue/features.h"

#include <string.h>

/* A loader thread spends much of its time here, so the two sides go as the halves of one word. */
static uint32_t pair(int low, int high) { return (uint32_t)low | (uint32_t)high << 16; }

static void list_features(const FeatureSet *set, const Board *board, Color first,
                          int16_t out[COLOR_COUNT * NNUE_MAX_ACTIVE]) {
    memset(out, -1, COLOR_COUNT * NNUE_MAX_ACTIVE * sizeof *out);
    const Perspective white = nnue_perspective(set, WHITE, board_king(board, WHITE));
    const Perspective black = nnue_perspective(set, BLACK, board_king(board, BLACK));
    uint32_t kinds[PIECE_LIMIT];
#pragma GCC unroll 16
    for (int piece = 0; piece < PIECE_LIMIT; piece++)
        kinds[piece] = pair(nnue_feature(WHITE, (Perspective){0}, (Piece)piece, 0),
                            nnue_feature(BLACK, (Perspective){0}, (Piece)piece, 0));
    /* Of each side's own pawn on a1. Another piece adds its kind, and is XORed with its square. */
    const uint32_t start = pair(nnue_feature(WHITE, white, piece_make(WHITE, PAWN), 0),
                                nnue_feature(BLACK, black, piece_make(BLACK, PAWN), 0));
    int16_t *whites = out + first * NNUE_MAX_ACTIVE, *blacks = out + !first * NNUE_MAX_ACTIVE;
    Bitboard left = board_occupied(board);
    for (int i = 0, count = MIN(bb_count(left), NNUE_MAX_ACTIVE); i < count; i++) {
        const Square s = bb_pop(&left);
        const uint32_t both = (start + kinds[board->squares[s]]) ^ (uint32_t)s * pair(1, 1);
        whites[i] = (int16_t)both;
        blacks[i] = (int16_t)(both >> 16);
    }
}

void nnue_active_features(const FeatureSet *set, const PackedBoard *board, Color first,
                          CpuLevel level, int16_t out[COLOR_COUNT * NNUE_MAX_ACTIVE]) {
    (void)level;
#ifdef __x86_64__
    if (level == CPU_AVX512) {
        nnue_active_features_avx512(set, board, first, out);
        return;
    }
#endif
    Board unpacked;
    packed_to_board(board, &unpacked);
    list_features(set, &unpacked, first, out);
}
