/* vec_avx2.h: the primitives of vec.h, eight floats wide. */
#pragma once
#include <immintrin.h>
#include <stdint.h>

#define SIMD_NAME "avx2"
enum {
    LANES = 8,
    TILE_VECTORS = 2 /* 6 x 2 sums, 2 operands and a broadcast take 15 of the 16 registers. */
};

typedef float Vec __attribute__((vector_size(32)));
typedef int32_t VecInt __attribute__((vector_size(32)));
typedef uint64_t VecWide __attribute__((vector_size(32)));

VEC_INLINE __m256i vec_first_lanes(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

VEC_INLINE Vec vec_splat(float x) { return _mm256_set1_ps(x); }
VEC_INLINE Vec vec_load(const float *p) { return _mm256_loadu_ps(p); }
VEC_INLINE void vec_store(float *p, Vec v) { _mm256_storeu_ps(p, v); }

VEC_INLINE Vec vec_load_part(const float *p, int count) {
    if (count == LANES) return vec_load(p);
    return _mm256_maskload_ps(p, vec_first_lanes(count));
}

/* Masked stores are slow on AMD, so whole vectors avoid them. */
VEC_INLINE void vec_store_part(float *p, Vec v, int count) {
    if (count == LANES)
        vec_store(p, v);
    else
        _mm256_maskstore_ps(p, vec_first_lanes(count), v);
}

VEC_INLINE Vec vec_keep_first(Vec v, int count) {
    if (count == LANES) return v;
    return _mm256_and_ps(v, _mm256_castsi256_ps(vec_first_lanes(count)));
}

VEC_INLINE Vec vec_fma(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }
VEC_INLINE Vec vec_max(Vec a, Vec b) { return _mm256_max_ps(a, b); }
VEC_INLINE Vec vec_min(Vec a, Vec b) { return _mm256_min_ps(a, b); }
VEC_INLINE Vec vec_sqrt(Vec a) { return _mm256_sqrt_ps(a); }
VEC_INLINE Vec vec_abs(Vec a) { return _mm256_andnot_ps(vec_splat(-0.0f), a); }

VEC_INLINE float vec_sum(Vec a) {
    const __m128 four = _mm256_castps256_ps128(a) + _mm256_extractf128_ps(a, 1);
    const __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

VEC_INLINE Vec vec_if_less(Vec a, Vec b, Vec then, Vec otherwise) {
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

VEC_INLINE Vec vec_times_power_of_two(Vec a, Vec exponent) {
    const __m256i biased = _mm256_add_epi32(_mm256_cvtps_epi32(exponent), _mm256_set1_epi32(127));
    return a * _mm256_castsi256_ps(_mm256_slli_epi32(biased, 23));
}

/* These two are exact here, because the approximating instructions differ between makers. */
VEC_INLINE Vec vec_reciprocal(Vec a) { return vec_splat(1) / a; }
VEC_INLINE Vec vec_twice_sqrt(Vec a) { return vec_splat(2) * vec_sqrt(a); }

VEC_INLINE void vec_transpose(Vec rows[LANES]) {
    Vec pairs[LANES], quads[LANES];
    UNROLL for (int i = 0; i < LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    UNROLL for (int i = 0; i < LANES; i += 4) {
        quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xee);
        quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xee);
    }
    UNROLL for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

VEC_INLINE VecWide vec_multiply_low_halves(VecWide a, VecWide b) {
    return (VecWide)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

VEC_INLINE VecWide vec_pair_evens(VecWide a, VecWide b) {
    return (VecWide)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b);
}

VEC_INLINE VecWide vec_pair_odds(VecWide a, VecWide b) {
    return (VecWide)_mm256_unpackhi_epi64((__m256i)a, (__m256i)b);
}
