/* matrix.h: a grid of plaintexts that multiplies rotations of a list of ciphertexts: the diagonals
 * of a linear layer. Column `input * taps + tap` multiplies that input, rotated by that tap. */
#pragma once
#include "ckks/ciphertext.h"
#include "ckks/digits.h"

typedef struct CkksMatrix CkksMatrix;

enum { CKKS_MATRIX_MAX_COLUMNS = 256 };

/* Fills the N / 2 values of one plaintext, which start as zeros. Called from several threads. */
typedef void (*CkksMatrixEntry)(const void *source, int row, int column, double *values);

typedef struct {
    int rows, inputs, taps, level;
    double scale;
    CkksMatrixEntry entry;
    const void *source;
} CkksMatrixSpec;

typedef struct {
    const Ciphertext *inputs;       /* At the matrix's level. */
    const RotationKey *const *taps; /* NULL for a tap that does not rotate. */
    const Digits *digits;           /* Each input's, from ckks_hoist, if any tap rotates. */
} CkksMatrixOperands;

/* `threads` both encode it and apply it. The context must outlive it. */
MUST_CHECK Status ckks_matrix_create(const CkksContext *context, const CkksMatrixSpec *spec,
                                     int threads, CkksMatrix **out, Error *err);
void ckks_matrix_free(CkksMatrix *matrix); /* Accepts NULL. */
size_t ckks_matrix_entry_bytes(const CkksContext *context, int level);

/* out[row] = the sum over columns of plaintext * rotated input: extended, and not rescaled.
 * One call at a time. */
void ckks_matrix_apply(CkksMatrix *matrix, const CkksMatrixOperands *operands, Ciphertext *out);
