/* All 32 features of a side at once. PEXT gathers one bit of every piece, by rising square, and
 * that is the mask for adding the bit's worth. */
#include <immintrin.h>

#include "nnue/features.h"

static ALWAYS_INLINE __m512i add_where(__m512i sums, Bitboard set, Bitboard occupied, int worth) {
    const __mmask32 pieces = (__mmask32)_pext_u64(set, occupied);
    return _mm512_mask_add_epi16(sums, pieces, sums, _mm512_set1_epi16((int16_t)worth));
}

void nnue_active_features_avx512(const FeatureSet *set, const PackedBoard *board, Color first,
                                 int16_t out[COLOR_COUNT * NNUE_MAX_ACTIVE]) {
    /* The squares whose numbers have each bit. */
    static const Bitboard square_bits[] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                           0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                           0xffff0000ffff0000, 0xffffffff00000000};
    const Bitboard occupied = packed_occupied(board);
    __m512i pieces = _mm512_set1_epi16(-SQUARE_COUNT); /* The planes hold 1 + PieceType. */
#pragma GCC unroll 6
    for (int bit = 0; bit < 6; bit++)
        pieces = add_where(pieces, square_bits[bit], occupied, 1 << bit);
#pragma GCC unroll 3
    for (int bit = 0; bit < 3; bit++)
        pieces = add_where(pieces, board->kind[bit], occupied, SQUARE_COUNT << bit);
    const __mmask32 present = (__mmask32)_pext_u64(occupied, occupied);
#pragma GCC unroll 2
    for (Color side = WHITE; side <= BLACK; side++) {
        const Bitboard own = packed_color(board, side);
        const Perspective view =
            nnue_perspective(set, side, bb_first(packed_type(board, KING) & own));
        __m512i features = _mm512_xor_si512(pieces, _mm512_set1_epi16((int16_t)view.flip));
        features = add_where(features, ~own, occupied, PIECE_TYPE_COUNT * SQUARE_COUNT);
        const __m512i bucket = _mm512_set1_epi16((int16_t)(view.bucket * NNUE_BUCKET_FEATURES));
        _mm512_storeu_si512(
            out + (side ^ first) * NNUE_MAX_ACTIVE,
            _mm512_mask_add_epi16(_mm512_set1_epi16(-1), present, features, bucket));
    }
}
