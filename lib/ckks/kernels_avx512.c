#include <immintrin.h>

#include "base/macros.h"

typedef double Vector __attribute__((vector_size(64)));
enum { LANES = 8 };
#define KERNELS ckks_kernels_avx512
#define vector_fma _mm512_fmadd_pd
#define vector_fms _mm512_fmsub_pd
#define vector_fnma _mm512_fnmadd_pd
#define vector_from_whole(bits) _mm512_cvtepu64_pd((__m512i)(bits))

/* The first `width` values, over and over. */
static ALWAYS_INLINE Vector vector_repeat(const double *from, int width) {
    if (width == 1) return _mm512_set1_pd(*from);
    if (width == 2) return _mm512_broadcast_f64x2(_mm_loadu_pd(from));
    return width == 4 ? _mm512_broadcast_f64x4(_mm256_loadu_pd(from)) : _mm512_loadu_pd(from);
}

static ALWAYS_INLINE void permute_pair(Vector *a, Vector *b, __m512i first, __m512i second) {
    const Vector old = *a;
    *a = _mm512_permutex2var_pd(old, first, *b);
    *b = _mm512_permutex2var_pd(old, second, *b);
}

static ALWAYS_INLINE void vector_interleave(Vector *a, Vector *b) {
    permute_pair(a, b, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11),
                 _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15));
}

static ALWAYS_INLINE void vector_deinterleave(Vector *a, Vector *b) {
    permute_pair(a, b, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14),
                 _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15));
}

#include "ckks/kernels_vector.h"
