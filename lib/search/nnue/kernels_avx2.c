#include <immintrin.h>

#include "search/nnue/kernels.h"

enum { LANES = 16, VECTORS = NNUE_BLOCK / LANES };

static inline __m256i load(const int16_t *p) { return _mm256_load_si256((const __m256i *)p); }

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that it declares. */
#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (int v = 0; v < VECTORS; v++)

static void update(const int16_t *in, const NnueChange *change, int width, int16_t *out) {
    for (int at = 0; at < width; at += NNUE_BLOCK) {
        __m256i block[VECTORS];
        EACH_VECTOR(v) block[v] = load(in + at + v * LANES);
        for (int r = 0; r < change->added_count; r++) {
            const int16_t *row = change->added[r] + at;
            EACH_VECTOR(v) block[v] = _mm256_add_epi16(block[v], load(row + v * LANES));
        }
        for (int r = 0; r < change->removed_count; r++) {
            const int16_t *row = change->removed[r] + at;
            EACH_VECTOR(v) block[v] = _mm256_sub_epi16(block[v], load(row + v * LANES));
        }
        EACH_VECTOR(v) _mm256_store_si256((__m256i *)(out + at + v * LANES), block[v]);
    }
}

static int32_t add_lanes(__m256i x) {
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32)));
}

static int32_t output(const int16_t *accumulators, const int16_t *weights, int width, int bits) {
    const __m256i zero = _mm256_setzero_si256(), one = _mm256_set1_epi16((int16_t)(1 << bits));
    const __m256i stretch = _mm256_set1_epi16((int16_t)(1 << (NNUE_CLIPPED_BITS - bits)));
    __m256i total = zero;
    for (int at = 0; at < width; at += NNUE_BLOCK) {
        EACH_VECTOR(v) {
            const int i = at + v * LANES;
            const __m256i held =
                _mm256_min_epi16(_mm256_max_epi16(load(accumulators + i), zero), one);
            const __m256i clipped = _mm256_mullo_epi16(held, stretch);
            const __m256i square = _mm256_mulhrs_epi16(clipped, clipped);
            total = _mm256_add_epi32(total, _mm256_madd_epi16(square, load(weights + i)));
        }
    }
    return add_lanes(total);
}

const NnueKernels nnue_avx2 = {update, output};
