/* kernels_vector.h: the kernels over a vector type. The file that includes it defines Vec,
 * VEC(name) for that width's intrinsics, load, store and fold_to_128. */
#pragma once
#include "nnue/kernels.h"

enum { LANES = sizeof(Vec) / sizeof(int16_t), VECTORS = NNUE_BLOCK / LANES };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that it declares. */
#define EACH(i, count) _Pragma("GCC unroll 4") for (int i = 0; i < (count); i++)

static void update(const int16_t *in, const NnueChange *change, int width, int16_t *out) {
    for (int at = 0; at < width; at += NNUE_BLOCK) {
        Vec block[VECTORS];
        EACH(v, VECTORS) block[v] = load(in + at + v * LANES);
        for (int r = 0; r < change->added_count; r++) {
            const int16_t *row = change->added[r] + at;
            EACH(v, VECTORS) block[v] = VEC(add_epi16)(block[v], load(row + v * LANES));
        }
        for (int r = 0; r < change->removed_count; r++) {
            const int16_t *row = change->removed[r] + at;
            EACH(v, VECTORS) block[v] = VEC(sub_epi16)(block[v], load(row + v * LANES));
        }
        EACH(v, VECTORS) store(out + at + v * LANES, block[v]);
    }
}

static ALWAYS_INLINE Vec activated(const int16_t *in, NnueClip clip, NnueActivation kind) {
    const Vec clipped =
        VEC(min_epi16)(VEC(max_epi16)(load(in), VEC(set1_epi16)(0)), VEC(set1_epi16)(clip.one));
    if (kind == NNUE_CRELU) return clipped;
    const Vec stretched = VEC(mullo_epi16)(clipped, VEC(set1_epi16)(clip.stretch));
    return VEC(mulhrs_epi16)(stretched, stretched);
}

static ALWAYS_INLINE Vec add_products(Vec total, Vec in, const int16_t *weights) {
    return VEC(add_epi32)(total, VEC(madd_epi16)(in, load(weights)));
}

static ALWAYS_INLINE int32_t output_as(NnueActivation kind, const int16_t *in, NnueClip clip,
                                       const int16_t *weights, int width) {
    Vec total = VEC(set1_epi16)(0);
    for (int at = 0; at < width; at += NNUE_BLOCK) {
        EACH(v, VECTORS) {
            const int i = at + v * LANES;
            total = add_products(total, activated(in + i, clip, kind), weights + i);
        }
    }
    __m128i sum = fold_to_128(total);
    sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32)));
}

static int32_t output(const int16_t *in, NnueClip clip, const int16_t *weights, int width) {
    return clip.kind == NNUE_CRELU ? output_as(NNUE_CRELU, in, clip, weights, width)
                                   : output_as(NNUE_SCRELU, in, clip, weights, width);
}

static void activate(const int16_t *in, NnueClip clip, int width, int16_t *out) {
    for (int at = 0; at < width; at += LANES) store(out + at, activated(in + at, clip, clip.kind));
}

static void dense(const int16_t *in, const int16_t *weights, int width, int rows, int32_t *sums) {
    for (int row = 0; row < rows; row += NNUE_DENSE_ROWS, weights += NNUE_DENSE_ROWS * width) {
        Vec totals[NNUE_DENSE_ROWS];
        EACH(r, NNUE_DENSE_ROWS) totals[r] = VEC(set1_epi16)(0);
        for (int at = 0; at < width; at += LANES) {
            const Vec x = load(in + at);
            EACH(r, NNUE_DENSE_ROWS)
            totals[r] = add_products(totals[r], x, weights + r * width + at);
        }
        const __m128i low = _mm_hadd_epi32(fold_to_128(totals[0]), fold_to_128(totals[1]));
        const __m128i high = _mm_hadd_epi32(fold_to_128(totals[2]), fold_to_128(totals[3]));
        _mm_storeu_si128((__m128i *)(sums + row), _mm_hadd_epi32(low, high));
    }
}
