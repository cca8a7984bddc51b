/* parameters.h: ring sizes and prime chains, and the security that they give. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum { CKKS_MAX_LEVELS = 30, CKKS_MAX_PRIMES = CKKS_MAX_LEVELS + 2 };

typedef struct {
    int degree;       /* N. A ciphertext holds N / 2 values. */
    int base_bits;    /* The prime that is left at the end. */
    int levels;       /* Multiplications in a row; each uses up one prime. */
    int scale_bits;   /* The size of those primes, and the precision of a value. */
    int special_bits; /* The prime of key switching. */
} CkksParameters;

enum { CKKS_PARAMETERS_NAME_SIZE = 64 };

/* Reads a named set (S13, S14, S14D, S15) or "N:BASE+LEVELSxSCALE+SPECIAL", and checks it. */
MUST_CHECK Status ckks_parameters_parse(const char *text, CkksParameters *out, Error *err);
/* The set's name if it has one, else the long form. */
void ckks_parameters_name(const CkksParameters *parameters, char name[CKKS_PARAMETERS_NAME_SIZE]);
/* Refuses, with the reason, a set under 128 bits of classical security or one that cannot work. */
MUST_CHECK Status ckks_parameters_check(const CkksParameters *parameters, Error *err);
int ckks_modulus_bits(const CkksParameters *parameters);
/* Whether a checked set also reaches 128 bits against known quantum attacks. */
bool ckks_resists_quantum(const CkksParameters *parameters);
/* How many of the secret's coefficients could be known, and the rest still give a checked set's
 * modulus 128 bits of classical security. */
int ckks_spare_dimensions(const CkksParameters *parameters);
