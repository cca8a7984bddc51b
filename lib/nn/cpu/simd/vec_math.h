/* vec_math.h: exponentials and what is made of them, within a few units of the last place of 1. */
#pragma once
#include "nn/cpu/simd/vec.h"

/* e^x = 2^n e^r with |r| <= ln(2) / 2. Exactly 0 below -87, finite above 88, and NaN for NaN. */
VEC_INLINE Vec vec_exp(Vec x) {
    const Vec lowest = vec_splat(-87), rounder = vec_splat(12582912); /* 1.5 * 2^23 */
    const Vec bounded = vec_min(vec_splat(88), vec_max(lowest, x));
    const Vec n = vec_scale_add(1.44269504f, bounded, rounder) - rounder;
    const Vec r = vec_scale_add(2.12194440e-4f, n, vec_scale_add(-0.693359375f, n, bounded));
    Vec series = vec_scale_add(1.0f / 720, r, vec_splat(1.0f / 120));
    series = vec_fma(series, r, vec_splat(1.0f / 24));
    series = vec_fma(series, r, vec_splat(1.0f / 6));
    series = vec_fma(series, r, vec_splat(0.5f));
    series = vec_fma(series, r, vec_splat(1));
    series = vec_fma(series, r, vec_splat(1));
    return vec_if_less(x, lowest, vec_zero(), vec_times_power_of_two(series, n));
}

VEC_INLINE Vec vec_sigmoid(Vec x) { return vec_splat(1) / (vec_splat(1) + vec_exp(-x)); }

/* Near zero the closed form cancels, so a series takes over. */
VEC_INLINE Vec vec_tanh(Vec x) {
    const Vec square = x * x;
    Vec series = vec_scale_add(-17.0f / 315, square, vec_splat(2.0f / 15));
    series = vec_fma(series, square, vec_splat(-1.0f / 3));
    const Vec closed = vec_scale_add(2, vec_sigmoid(x + x), vec_splat(-1));
    return vec_if_less(square, vec_splat(0.04f), vec_fma(series * square, x, x), closed);
}

VEC_INLINE Vec vec_bell(Vec x) { return vec_exp(vec_splat(-0.5f) * x * x); }

/* The normal distribution function, given vec_bell(x): Abramowitz and Stegun's formula 7.1.26 for
 * erf, whose error is under 1.5e-7. */
VEC_INLINE Vec vec_normal_cdf(Vec x, Vec bell) {
    const Vec t = vec_reciprocal(vec_scale_add(0.231641888f, vec_abs(x), vec_splat(1)));
    Vec series = vec_scale_add(0.530702715f, t, vec_splat(-0.726576014f));
    series = vec_fma(series, t, vec_splat(0.710706871f));
    series = vec_fma(series, t, vec_splat(-0.142248368f));
    series = vec_fma(series, t, vec_splat(0.127414796f));
    const Vec tail = series * t * bell;
    return vec_if_less(x, vec_zero(), tail, vec_splat(1) - tail);
}
