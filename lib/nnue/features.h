/* features.h: what an NNUE sees of a position. Training and search both take it from here.
 *
 * Each side has its own perspective, in which it plays up the board. A feature is a piece on a
 * square in that perspective, within the bucket of that side's king:
 *     768 * king bucket + 384 * (the piece is the other side's) + 64 * type + square */
#pragma once
#include "base/cpu.h"
#include "chess/packed.h"

enum {
    NNUE_BUCKET_FEATURES = COLOR_COUNT * PIECE_TYPE_COUNT * SQUARE_COUNT,
    NNUE_MAX_ACTIVE = 32,         /* board_validate allows 16 pieces a side. */
    NNUE_MAX_KING_BUCKETS = 42,   /* So that a feature fits an int16_t. */
    NNUE_MAX_OUTPUT_BUCKETS = 32, /* One for each count of pieces. */
    NNUE_MIRROR_FILES = 7,
};

typedef struct {
    bool mirrored; /* Each perspective is mirrored as needed to put its king on files e to h. */
    int king_buckets, output_buckets;
    uint8_t king_bucket[SQUARE_COUNT]; /* By the king's square, playing up the board. */
} FeatureSet;

/* While this stays the same, a side's accumulator can be updated move by move. */
typedef struct {
    int flip; /* What squares are XORed with. */
    int bucket;
} Perspective;

static inline int nnue_feature_count(const FeatureSet *set) {
    return set->king_buckets * NNUE_BUCKET_FEATURES;
}

static inline Perspective nnue_perspective(const FeatureSet *set, Color side, Square king) {
    const int mirror = set->mirrored && square_file(king) < 4 ? NNUE_MIRROR_FILES : 0;
    return (Perspective){square_relative(side, mirror),
                         set->king_bucket[square_relative(side, king)]};
}

static inline int nnue_feature(Color side, Perspective view, Piece piece, Square square) {
    const int kind = (int)piece_type(piece) + (piece_color(piece) == side ? 0 : PIECE_TYPE_COUNT);
    return view.bucket * NNUE_BUCKET_FEATURES + kind * SQUARE_COUNT + (square ^ view.flip);
}

/* By the number of pieces, kings included, as bullet's MaterialCount has it. */
static inline int nnue_output_bucket(const FeatureSet *set, Bitboard occupied) {
    const int pieces_each = (NNUE_MAX_ACTIVE + set->output_buckets - 1) / set->output_buckets;
    return (bb_count(occupied) - 2) / pieces_each;
}

/* The features of `first` and then of the other side, each by rising square and ending in -1s. */
void nnue_active_features(const FeatureSet *set, const PackedBoard *board, Color first,
                          CpuLevel level, int16_t out[COLOR_COUNT * NNUE_MAX_ACTIVE]);
void nnue_active_features_avx512(const FeatureSet *set, const PackedBoard *board, Color first,
                                 int16_t out[COLOR_COUNT * NNUE_MAX_ACTIVE]);
