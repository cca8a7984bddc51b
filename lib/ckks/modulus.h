/* modulus.h: arithmetic modulo one prime below 2^61. The inline functions neither branch on their
 * operands nor divide, so they may be given secrets. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef __uint128_t Wide;

/* A public constant with its quotient floor(value * 2^64 / p), for Shoup's multiplication. */
typedef struct {
    uint64_t value, quotient;
} Factor;

typedef struct {
    uint64_t p;
    int bits;
    Factor one, two_to_64;
} Modulus;

/* x - limit if x >= limit, else x. Needs x < 2 limit <= 2^63. */
static inline uint64_t fold_below(uint64_t x, uint64_t limit) {
    const uint64_t less = x - limit;
    return less + (limit & (uint64_t)((int64_t)less >> 63));
}

static inline uint64_t mod_add(uint64_t a, uint64_t b, uint64_t p) { return fold_below(a + b, p); }

static inline uint64_t mod_sub(uint64_t a, uint64_t b, uint64_t p) {
    return fold_below(a + p - b, p);
}

/* Any x times the factor, in [0, 2p). */
static inline uint64_t mod_scale_lazy(uint64_t x, Factor factor, uint64_t p) {
    return x * factor.value - (uint64_t)(((Wide)x * factor.quotient) >> 64) * p;
}

static inline uint64_t mod_scale(uint64_t x, Factor factor, uint64_t p) {
    return fold_below(mod_scale_lazy(x, factor, p), p);
}

static inline uint64_t mod_reduce_wide(Wide x, const Modulus *m) {
    return mod_add(mod_scale((uint64_t)(x >> 64), m->two_to_64, m->p),
                   mod_scale((uint64_t)x, m->one, m->p), m->p);
}

static inline uint64_t mod_mul(uint64_t a, uint64_t b, const Modulus *m) {
    return mod_reduce_wide((Wide)a * b, m);
}

static inline uint64_t mod_from_signed(int64_t x, const Modulus *m) {
    const uint64_t wrapped = m->two_to_64.value & (uint64_t)(x >> 63);
    return mod_sub(mod_scale((uint64_t)x, m->one, m->p), wrapped, m->p);
}

/* The representative of x in (-p/2, p/2). */
static inline int64_t mod_centered(uint64_t x, uint64_t p) {
    return (int64_t)(x - (p & (uint64_t)((int64_t)(p / 2 - x) >> 63)));
}

/* These take public values only. */
Modulus modulus_create(uint64_t p);
Factor mod_factor(uint64_t value, uint64_t p);
uint64_t mod_power(uint64_t base, uint64_t exponent, const Modulus *m);
uint64_t mod_inverse(uint64_t x, const Modulus *m);
bool is_prime(uint64_t n);
/* The least root of unity of exactly this order, a power of two that divides p - 1. */
uint64_t mod_least_root(uint64_t order, const Modulus *m);
