/* context.h: the primes and tables of one parameter set. Read-only once made, so threads share it.
 *
 * A polynomial "at level l" is l + 1 runs of N residues, one for each of primes 0 to l. An
 * "extended" one has one more run, for the special prime. All are kept transformed. */
#pragma once
#include "ckks/kernels.h"
#include "ckks/parameters.h"

typedef struct {
    double re, im;
} Complex;

typedef struct {
    CkksParameters parameters;
    size_t degree, slots;
    int top_level;
    double scale;                      /* 2^scale_bits: that of a fresh ciphertext. */
    CkksPrime primes[CKKS_MAX_PRIMES]; /* The special one comes last, at top_level + 1. */
    Factor inverses[CKKS_MAX_PRIMES][CKKS_MAX_PRIMES]; /* [i][j]: 1 / prime i, modulo prime j. */
    uint32_t *reversed;                                /* Each index below N, bit-reversed. */
    Complex *unit_roots;                               /* exp(i pi k / N), for k < N. */
} CkksContext;

MUST_CHECK Status ckks_context_create(const CkksParameters *parameters, CkksContext **out,
                                      Error *err);
void ckks_context_free(CkksContext *context); /* Accepts NULL. */

/* Which prime a run of an extended polynomial belongs to. */
static inline int ckks_prime_index(const CkksContext *context, int level, int run) {
    return run > level ? context->top_level + 1 : run;
}

static inline const CkksPrime *ckks_prime(const CkksContext *context, int level, int run) {
    return &context->primes[ckks_prime_index(context, level, run)];
}

/* The automorphism X -> X^element that moves each slot `steps` places toward slot 0. */
uint32_t ckks_galois_element(const CkksContext *context, int steps);
/* Under it, residue i of a transformed polynomial comes from residue sources[i]. */
void ckks_galois_sources(const CkksContext *context, uint32_t element, uint32_t *sources);
