/* digits.h: a polynomial split for key switching. Digit d is its residue modulo prime d, taken
 * modulo every prime of an extended polynomial. The split is most of a rotation's cost, and one
 * serves any number of rotations, which is called hoisting. */
#pragma once
#include "ckks/keys.h"

typedef struct {
    int level;
    const uint64_t *whole; /* What was split, which must not change while its digits are used. */
    uint64_t *runs;
} Digits;

/* An array of them, for polynomials up to `level`. On failure *out is NULL. */
MUST_CHECK Status digits_create(const CkksContext *context, int level, int count, Digits **out,
                                Error *err);
void digits_free(Digits *digits, int count); /* Accepts NULL. */

void digits_split(const CkksContext *context, const uint64_t *whole, int level, int threads,
                  Digits *out);
/* Fills level + 1 terms, whose sum is one run of the switched pair, from residue `at` on. */
void digits_times_key(const CkksContext *context, const Digits *digits, const CkksKey *key, int run,
                      size_t at, DotTerm *terms);
