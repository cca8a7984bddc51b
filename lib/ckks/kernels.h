/* kernels.h: the loops over one prime's residues, as a table. Every table gives the same bits.
 * Residues are in [0, p). Transformed polynomials are in bit-reversed order, as SEAL keeps them. */
#pragma once
#include <stddef.h>

#include "ckks/modulus.h"

typedef struct CkksKernels CkksKernels;

typedef struct {
    Modulus modulus;
    size_t degree;
    /* Powers of the least primitive 2N-th root and of its inverse, by bit-reversed exponent. */
    Factor *roots, *inverse_roots;
    double *real_roots, *real_inverse_roots; /* The same, centred, for the vector kernels. */
    Factor inverse_degree;
    const CkksKernels *kernels; /* The fastest that this prime and processor allow. */
} CkksPrime;

/* One term of a sum of products: a shared factor times both halves of a pair. */
typedef struct {
    const uint64_t *factor, *pair[2];
} DotTerm;

enum { CKKS_DOT_STEP = 32, CKKS_LINE = 8, CKKS_BUNDLE = 4 };

/* A cache line of residues, and several lines that are multiplied by the same factors. */
typedef uint64_t ResidueLine[CKKS_LINE];
typedef ResidueLine ResidueBundle[CKKS_BUNDLE];

struct CkksKernels {
    /* Lifts residues modulo from_p to their centred values and transforms them. May be in place. */
    void (*forward)(const CkksPrime *prime, uint64_t *to, const uint64_t *from, uint64_t from_p);
    void (*inverse)(const CkksPrime *prime, uint64_t *to, const uint64_t *from);
    /* sums[h][i] = the sum over terms of factor[i] * pair[h][i], for i < length,
     * a multiple of CKKS_DOT_STEP. The sums may replace the operands. */
    void (*dot)(const CkksPrime *prime, uint64_t *const sums[2], const DotTerm *terms, int count,
                size_t length);
    /* sums[row] = the sum over columns of bundles[column] times a line of the entries, which are
     * [row][column][CKKS_LINE]. */
    void (*multiply_matrix)(const CkksPrime *prime, ResidueBundle *sums, const uint64_t *entries,
                            ResidueBundle *bundles, int rows, int columns);
    /* to = (a - b) * factor */
    void (*scale_difference)(const CkksPrime *prime, uint64_t *to, const uint64_t *a,
                             const uint64_t *b, Factor factor);
    void (*add)(const CkksPrime *prime, uint64_t *to, const uint64_t *a, const uint64_t *b);
};

/* Integer arithmetic in constant time: the only table that secrets may be given to. */
extern const CkksKernels ckks_kernels_portable;

/* Exact arithmetic on doubles, for primes of up to this many bits. */
enum { CKKS_VECTOR_MAX_BITS = 46 };
extern const CkksKernels ckks_kernels_avx2, ckks_kernels_avx512;
