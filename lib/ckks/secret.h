/* secret.h: all that touches a secret: making keys, encrypting and decrypting. It runs in constant
 * time on the portable kernels, in memory that is locked, where the system allows, and wiped. */
#pragma once
#include "ckks/ciphertext.h"
#include "ckks/keys.h"

typedef struct SecretKey SecretKey;

MUST_CHECK Status secret_key_generate(const CkksContext *context, SecretKey **out, Error *err);
/* From N bytes, each a coefficient plus one, as secret_key_export writes them. */
MUST_CHECK Status secret_key_import(const CkksContext *context, const uint8_t *bytes,
                                    SecretKey **out, Error *err);
void secret_key_export(const CkksContext *context, const SecretKey *secret, uint8_t *bytes);
void secret_key_free(SecretKey *secret); /* Accepts NULL. */

/* Each key serves ciphertexts up to `level`. On failure, free *out all the same. */
MUST_CHECK Status ckks_make_public_key(const CkksContext *context, const SecretKey *secret,
                                       int level, CkksKey *out, Error *err);
MUST_CHECK Status ckks_make_relinearization_key(const CkksContext *context, const SecretKey *secret,
                                                int level, CkksKey *out, Error *err);
MUST_CHECK Status ckks_make_rotation_key(const CkksContext *context, const SecretKey *secret,
                                         int steps, int level, RotationKey *out, Error *err);

/* Both encrypt N / 2 values, each below 2^62 / scale, at the level and scale that *out has. */
MUST_CHECK Status ckks_encrypt_public(const CkksContext *context, const CkksKey *public_key,
                                      const double *values, Ciphertext *out, Error *err);
/* out->half[1] is the expansion of `seed`, which this chooses, so it need not be stored. */
MUST_CHECK Status ckks_encrypt_secret(const CkksContext *context, const SecretKey *secret,
                                      const double *values, uint8_t seed[CKKS_SEED_BYTES],
                                      Ciphertext *out, Error *err);
/* Values must be below half the base prime / scale. The exact slots, together with their
 * ciphertext, give the secret key away: never send, log or publish them. */
MUST_CHECK Status ckks_decrypt(const CkksContext *context, const SecretKey *secret,
                               const Ciphertext *ciphertext, Complex *slots, Error *err);
