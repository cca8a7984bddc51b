/* sample.h: the scheme's random polynomials, from libsodium. Nothing secret can be seeded, and the
 * secret samplers run in constant time. */
#pragma once
#include <stddef.h>

#include "ckks/modulus.h"

enum { CKKS_SEED_BYTES = 32 };

/* -1, 0 and 1 with equal probabilities. */
void ckks_sample_ternary(int64_t *values, size_t count);
/* A centred binomial: 21 coin flips less another 21, with deviation 3.24. */
void ckks_sample_error(int64_t *values, size_t count);
/* A fresh seed, which is public. */
void ckks_sample_seed(uint8_t seed[CKKS_SEED_BYTES]);
/* Public, uniform residues. A file holds the seed in their place; `stream` names one run. */
void ckks_expand_seed(const uint8_t seed[CKKS_SEED_BYTES], uint32_t stream, const Modulus *modulus,
                      uint64_t *residues, size_t count);
