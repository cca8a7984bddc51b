/* bytes16.h: tests on sixteen bytes of text at a time, on any processor. */
#pragma once
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Comparing these with == or < gives all ones in each byte that passes. */
typedef signed char Bytes16 __attribute__((vector_size(16)));

static inline Bytes16 load_bytes16(const void *at) {
    Bytes16 bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* Bit i is the top bit of byte i. */
static inline unsigned bytes16_mask(Bytes16 bytes) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)bytes);
#else
    unsigned mask = 0;
    for (int i = 0; i < 16; i++) mask |= (unsigned)(bytes[i] < 0) << i;
    return mask;
#endif
}
