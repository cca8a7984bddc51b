/* ciphertext.h: an encryption of N / 2 real values: half[0] + half[1] * secret = scale * values. */
#pragma once
#include "ckks/context.h"

typedef struct {
    int level; /* Lowering it drops primes, which is always allowed. */
    double scale;
    uint64_t *half[2];
    /* Multiplied by the special prime, whose run follows the others: it needs room for a level
     * more. Only functions that say so take or give such a ciphertext. */
    bool extended;
} Ciphertext;

/* Zero, at this level, which is also the highest that it has room for. */
MUST_CHECK Status ciphertext_create(const CkksContext *context, int level, Ciphertext *out,
                                    Error *err);
void ciphertext_free(Ciphertext *ciphertext); /* Accepts one that is all zeros. */
/* An array of them; on failure *out is NULL. */
MUST_CHECK Status ciphertexts_create(const CkksContext *context, int level, int count,
                                     Ciphertext **out, Error *err);
void ciphertexts_free(Ciphertext *ciphertexts, int count); /* Accepts NULL. */

/* `level` is at most that of from. */
void ciphertext_copy(const CkksContext *context, Ciphertext *to, const Ciphertext *from, int level);
/* The two must have the same scale, and `other` a level no lower. Both may be extended, at one
 * level. */
void ciphertext_add(const CkksContext *context, Ciphertext *sum, const Ciphertext *other);

/* Public values, encoded to be added to ciphertexts of one level and scale. */
typedef struct {
    int level;
    uint64_t *runs;
} Plaintext;

MUST_CHECK Status plaintext_create(const CkksContext *context, const double *values, int level,
                                   double scale, Plaintext *out, Error *err);
void plaintext_free(Plaintext *plaintext); /* Accepts one that is all zeros. */
void ciphertext_add_plain(const CkksContext *context, Ciphertext *sum, const Plaintext *plaintext);
