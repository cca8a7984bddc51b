/* vec_avx512.h: the primitives of vec.h, sixteen floats wide. */
#pragma once
#include <immintrin.h>
#include <stdint.h>

#define SIMD_NAME "avx512"
enum {
    LANES = 16,
    TILE_VECTORS = 4 /* 6 x 4 sums, 4 operands and a broadcast take 29 of the 32 registers. */
};

typedef float Vec __attribute__((vector_size(64)));
typedef int32_t VecInt __attribute__((vector_size(64)));
typedef uint64_t VecWide __attribute__((vector_size(64)));

VEC_INLINE __mmask16 vec_first_lanes(int count) { return (__mmask16)((1u << count) - 1); }

VEC_INLINE Vec vec_splat(float x) { return _mm512_set1_ps(x); }
VEC_INLINE Vec vec_load(const float *p) { return _mm512_loadu_ps(p); }
VEC_INLINE void vec_store(float *p, Vec v) { _mm512_storeu_ps(p, v); }

VEC_INLINE Vec vec_load_part(const float *p, int count) {
    return _mm512_maskz_loadu_ps(vec_first_lanes(count), p);
}

VEC_INLINE void vec_store_part(float *p, Vec v, int count) {
    _mm512_mask_storeu_ps(p, vec_first_lanes(count), v);
}

VEC_INLINE Vec vec_keep_first(Vec v, int count) {
    return _mm512_maskz_mov_ps(vec_first_lanes(count), v);
}

VEC_INLINE Vec vec_fma(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }
VEC_INLINE Vec vec_max(Vec a, Vec b) { return _mm512_max_ps(a, b); }
VEC_INLINE Vec vec_min(Vec a, Vec b) { return _mm512_min_ps(a, b); }
VEC_INLINE Vec vec_sqrt(Vec a) { return _mm512_sqrt_ps(a); }
VEC_INLINE Vec vec_abs(Vec a) { return _mm512_abs_ps(a); }
VEC_INLINE float vec_sum(Vec a) { return _mm512_reduce_add_ps(a); }

VEC_INLINE Vec vec_if_less(Vec a, Vec b, Vec then, Vec otherwise) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

VEC_INLINE Vec vec_times_power_of_two(Vec a, Vec exponent) { return _mm512_scalef_ps(a, exponent); }

VEC_INLINE Vec vec_reciprocal(Vec a) {
    const Vec guess = _mm512_rcp14_ps(a);
    return vec_fma(_mm512_fnmadd_ps(a, guess, vec_splat(1)), guess, guess);
}

/* One Newton step from the approximation takes a sixth of the time of a true square root. */
VEC_INLINE Vec vec_twice_sqrt(Vec a) {
    const Vec guess = _mm512_rsqrt14_ps(vec_max(vec_splat(1e-37f), a)), root = a * guess;
    return root * _mm512_fnmadd_ps(root, guess, vec_splat(3));
}

/* Each round interleaves rows i and i + 8; four rounds make a transpose. */
VEC_INLINE void vec_transpose(Vec rows[LANES]) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    UNROLL for (int round = 0; round < 4; round++) {
        Vec mixed[LANES];
        UNROLL for (int i = 0; i < 8; i++) {
            mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + 8]);
            mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + 8]);
        }
        UNROLL for (int i = 0; i < LANES; i++) rows[i] = mixed[i];
    }
}

VEC_INLINE VecWide vec_multiply_low_halves(VecWide a, VecWide b) {
    return (VecWide)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

VEC_INLINE VecWide vec_pair_evens(VecWide a, VecWide b) {
    return (VecWide)_mm512_unpacklo_epi64((__m512i)a, (__m512i)b);
}

VEC_INLINE VecWide vec_pair_odds(VecWide a, VecWide b) {
    return (VecWide)_mm512_unpackhi_epi64((__m512i)a, (__m512i)b);
}
