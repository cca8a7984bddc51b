#include <immintrin.h>
#include <stdint.h>

typedef __m512i Vec;
#define VEC(name) _mm512_##name

static inline Vec load(const int16_t *p) { return _mm512_load_si512(p); }
static inline void store(int16_t *p, Vec v) { _mm512_store_si512(p, v); }

static inline __m128i fold_to_128(Vec v) {
    const __m256i half =
        _mm256_add_epi32(_mm512_castsi512_si256(v), _mm512_extracti64x4_epi64(v, 1));
    return _mm_add_epi32(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
}

#include "nnue/kernels_vector.h"

const NnueKernels nnue_avx512 = {update, output, activate, dense};
