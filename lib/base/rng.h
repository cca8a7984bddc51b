/* rng.h: small, fast, seeded random numbers (SplitMix64). The state is one word, so it is saved by
 * copying. Never for keys or anything secret. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Rng;

/* A bijective scramble of 64 bits; also serves as an integer hash. */
static inline uint64_t rng_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9u;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBu;
    return x ^ (x >> 31);
}

/* One seed gives an unrelated generator for each stream: an epoch, a rank, a game. */
static inline Rng rng_seeded(uint64_t seed, uint64_t stream) {
    const Rng rng = {rng_mix(rng_mix(seed + 0x9E3779B97F4A7C15u) + stream)};
    return rng;
}

static inline uint64_t rng_next(Rng *rng) { return rng_mix(rng->state += 0x9E3779B97F4A7C15u); }

/* In [0, bound), with a bias below bound / 2^64. */
static inline uint64_t rng_below(Rng *rng, uint64_t bound) {
    return (uint64_t)(((__uint128_t)rng_next(rng) * bound) >> 64);
}

/* In [0, 1). */
static inline double rng_uniform(Rng *rng) { return (double)(rng_next(rng) >> 11) * 0x1p-53; }

double rng_normal(Rng *rng); /* Mean 0, deviation 1. */
void rng_shuffle(Rng *rng, void *items, size_t count, size_t item_size);
