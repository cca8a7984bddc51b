/* matrix.h: a grid of plaintexts that multiplies a list of ciphertexts: the diagonals of a linear
 * layer. They are far larger than any cache, so they lie in the order in which they are read. */
#pragma once
#include "ckks/ciphertext.h"

typedef struct CkksMatrix CkksMatrix;

enum { CKKS_MATRIX_MAX_COLUMNS = 256 };

/* Fills the N / 2 values of one plaintext, which start as zeros. Called from several threads. */
typedef void (*CkksMatrixEntry)(const void *source, int row, int column, double *values);

typedef struct {
    int rows, columns, level;
    double scale;
    CkksMatrixEntry entry;
    const void *source;
} CkksMatrixSpec;

MUST_CHECK Status ckks_matrix_create(const CkksContext *context, const CkksMatrixSpec *spec,
                                     int threads, CkksMatrix **out, Error *err);
void ckks_matrix_free(CkksMatrix *matrix); /* Accepts NULL. */

/* out[row] = the sum over columns of plaintext * in[column], at the matrix's level, not rescaled.
 */
void ckks_matrix_apply(const CkksContext *context, const CkksMatrix *matrix, const Ciphertext *in,
                       Ciphertext *out, int threads);
