#include <immintrin.h>

#include "base/macros.h"

typedef double Vector __attribute__((vector_size(32)));
enum { LANES = 4 };
#define KERNELS ckks_kernels_avx2
#define vector_fma _mm256_fmadd_pd
#define vector_fms _mm256_fmsub_pd
#define vector_fnma _mm256_fnmadd_pd

/* The first `width` values, over and over. */
static ALWAYS_INLINE Vector vector_repeat(const double *from, int width) {
    if (width == 1) return _mm256_set1_pd(*from);
    return width == 2 ? _mm256_loadu2_m128d(from, from) : _mm256_loadu_pd(from);
}

static ALWAYS_INLINE void vector_interleave(Vector *a, Vector *b) {
    const Vector even = _mm256_unpacklo_pd(*a, *b), odd = _mm256_unpackhi_pd(*a, *b);
    *a = _mm256_permute2f128_pd(even, odd, 0x20);
    *b = _mm256_permute2f128_pd(even, odd, 0x31);
}

static ALWAYS_INLINE void vector_deinterleave(Vector *a, Vector *b) {
    const Vector low = _mm256_permute2f128_pd(*a, *b, 0x20);
    const Vector high = _mm256_permute2f128_pd(*a, *b, 0x31);
    *a = _mm256_unpacklo_pd(low, high);
    *b = _mm256_unpackhi_pd(low, high);
}

#include "ckks/kernels_vector.h"
