#include <immintrin.h>
#include <stdint.h>

typedef __m256i Vec;
#define VEC(name) _mm256_##name

static inline Vec load(const int16_t *p) { return _mm256_load_si256((const Vec *)p); }
static inline void store(int16_t *p, Vec v) { _mm256_store_si256((Vec *)p, v); }

static inline __m128i fold_to_128(Vec v) {
    return _mm_add_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
}

#include "nnue/kernels_vector.h"

const NnueKernels nnue_avx2 = {update, output, activate, dense};
