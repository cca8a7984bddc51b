/* vec.h: the vector type that every tuned kernel is written over. Each file of this folder is
 * compiled once for AVX2 with FMA and once for AVX-512, and this header is all that differs.
 *
 * A Vec holds LANES floats and takes +, -, * and /. Beyond the obvious:
 *   vec_load_part, vec_store_part   touch the first count (0 to LANES) floats; other lanes load as
 * 0 vec_max, vec_min                return their second argument if either is NaN vec_if_less(a, b,
 * x, y)         a < b ? x : y in each lane vec_times_power_of_two          the exponent is a whole
 * number from -126 to 127 vec_transpose                   turns a LANES x LANES block in place
 * A VecInt holds LANES 32-bit integers, and a VecWide half as many of 64 bits:
 *   vec_pair_evens, vec_pair_odds   a0 b0 a2 b2 ..., and a1 b1 a3 b3 ... */
#pragma once
#include <stddef.h>

#define VEC_INLINE static inline __attribute__((always_inline))

/* Small arrays of Vec live in registers only once the loops over them are gone. */
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

#ifdef __AVX512F__
#include "nn/cpu/simd/vec_avx512.h"
#else
#include "nn/cpu/simd/vec_avx2.h"
#endif

/* Follows a declaration, and gives each compilation of it a linker name of its own. */
#define PER_ISA(name) __asm__("cpu_" SIMD_NAME "_" #name)

VEC_INLINE Vec vec_zero(void) { return vec_splat(0); }
VEC_INLINE Vec vec_scale_add(float scale, Vec a, Vec b) { return vec_fma(vec_splat(scale), a, b); }

VEC_INLINE Vec vec_from_ints(VecInt a) { return __builtin_convertvector(a, Vec); }

/* Keeps a NaN, so that a run that diverges is noticed. */
VEC_INLINE Vec vec_relu(Vec a) { return vec_max(vec_zero(), a); }

/* The lanes in use at offset `at` of a run of `count` floats. */
VEC_INLINE int vec_lanes_at(size_t at, size_t count) {
    return count - at < LANES ? (int)(count - at) : LANES;
}

VEC_INLINE size_t vec_padded(size_t count) { return (count + LANES - 1) / LANES * LANES; }
