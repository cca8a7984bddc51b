/* keys.h: the keys that may be given away. secret.h makes them. */
#pragma once
#include "ckks/context.h"
#include "ckks/sample.h"

/* Rows of (body, mask), both extended polynomials, with body + mask * secret small, apart from what
 * the key carries. The masks are uniform and come from the seed.
 *  - A public key is one row that carries nothing.
 *  - A switching key has a row for each prime, and works on ciphertexts up to its level. */
typedef struct {
    int level, rows;
    uint8_t seed[CKKS_SEED_BYTES];
    uint64_t *bodies, *masks;
} CkksKey;

/* A switching key from the secret s to s rotated backwards. The rotation follows the switch, so
 * rotations of one ciphertext can share its digits without permuting them. */
typedef struct {
    int steps;
    CkksKey key;
    uint32_t *sources;
} RotationKey;

/* With its masks expanded and its bodies left to fill. */
MUST_CHECK Status ckks_key_create(const CkksContext *context, int level, int rows,
                                  const uint8_t seed[CKKS_SEED_BYTES], CkksKey *out, Error *err);
void ckks_key_free(CkksKey *key); /* Accepts one that is all zeros. */

/* Sets the steps and their permutation; the caller then fills out->key. */
MUST_CHECK Status rotation_key_start(const CkksContext *context, int steps, RotationKey *out,
                                     Error *err);
void rotation_key_free(RotationKey *key); /* Accepts one that is all zeros. */

/* The runs of keys and digits are read side by side, and a power of two apart they would compete
 * for a few sets of the cache. */
static inline size_t ckks_padded_run(const CkksContext *context) {
    return context->degree + 9 * CKKS_DOT_STEP;
}

/* Where a row's residues for a prime start, in bodies and in masks. */
static inline size_t ckks_key_offset(const CkksContext *context, const CkksKey *key, int row,
                                     int prime_index) {
    const int run = prime_index > key->level ? key->level + 1 : prime_index;
    return ((size_t)row * (size_t)(key->level + 2) + (size_t)run) * ckks_padded_run(context);
}

/* Fills one run of a mask from its seed. */
void ckks_expand_mask(const CkksContext *context, const uint8_t seed[CKKS_SEED_BYTES], int row,
                      int prime_index, uint64_t *run);
