#include "ckks/matrix.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Residues that are worked on together: few enough that every column's stay in the cache. */
enum { STRIP = 2 * CKKS_DOT_STEP };

struct CkksMatrix {
    int rows, columns, level;
    double scale;
    uint64_t *residues; /* [strip, over all runs][row][column][STRIP] */
};

static uint64_t *strip_of(const CkksMatrix *matrix, size_t strip, int row, int column) {
    return matrix->residues + ((strip * matrix->rows + row) * matrix->columns + column) * STRIP;
}

static Status encode_entry(const CkksContext *context, const CkksMatrixSpec *spec, int row,
                           int column, CkksMatrix *matrix, Error *err) {
    double *values = calloc(context->slots, sizeof *values);
    if (!values) return error_no_memory(err);
    spec->entry(spec->source, row, column, values);
    Plaintext plain;
    const Status status = plaintext_create(context, values, spec->level, spec->scale, &plain, err);
    free(values);
    TRY(status);
    for (size_t strip = 0; strip < (spec->level + 1) * context->degree / STRIP; strip++)
        memcpy(strip_of(matrix, strip, row, column), plain.runs + strip * STRIP,
               STRIP * sizeof(uint64_t));
    plaintext_free(&plain);
    return OK;
}

static Status encode_entries(const CkksContext *context, const CkksMatrixSpec *spec, int threads,
                             CkksMatrix *matrix, Error *err) {
    Status status = OK;
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < spec->rows * spec->columns; i++) {
        Error own_err;
        const Status own =
            encode_entry(context, spec, i / spec->columns, i % spec->columns, matrix, &own_err);
        if (own != OK) {
#pragma omp critical
            status = error_set(err, own, "%s", own_err.message);
        }
    }
    return status;
}

Status ckks_matrix_create(const CkksContext *context, const CkksMatrixSpec *spec, int threads,
                          CkksMatrix **out, Error *err) {
    assert(spec->columns <= CKKS_MATRIX_MAX_COLUMNS);
    *out = NULL;
    CkksMatrix *matrix = malloc(sizeof *matrix);
    if (!matrix) return error_no_memory(err);
    *matrix = (CkksMatrix){spec->rows, spec->columns, spec->level, spec->scale};
    matrix->residues = memory_aligned((size_t)(spec->level + 1) * spec->rows * spec->columns,
                                      context->degree * sizeof(uint64_t));
    const Status status = matrix->residues ? encode_entries(context, spec, threads, matrix, err)
                                           : error_no_memory(err);
    if (status == OK)
        *out = matrix;
    else
        ckks_matrix_free(matrix);
    return status;
}

void ckks_matrix_free(CkksMatrix *matrix) {
    if (matrix) free(matrix->residues);
    free(matrix);
}

void ckks_matrix_apply(const CkksContext *context, const CkksMatrix *matrix, const Ciphertext *in,
                       Ciphertext *out, int threads) {
    const size_t strips = (matrix->level + 1) * context->degree / STRIP;
#pragma omp parallel for num_threads(threads)
    for (size_t strip = 0; strip < strips; strip++) {
        const size_t at = strip * STRIP;
        const CkksPrime *prime = &context->primes[at / context->degree];
        DotTerm terms[CKKS_MATRIX_MAX_COLUMNS];
        /* In their own places the columns would all compete for the same few cache sets. */
        _Alignas(CACHE_LINE_BYTES) uint64_t gathered[CKKS_MATRIX_MAX_COLUMNS][2][STRIP];
        for (int c = 0; c < matrix->columns; c++)
            for (int h = 0; h < 2; h++)
                terms[c].pair[h] =
                    memcpy(gathered[c][h], in[c].half[h] + at, sizeof gathered[c][h]);
        for (int row = 0; row < matrix->rows; row++) {
            for (int c = 0; c < matrix->columns; c++)
                terms[c].factor = strip_of(matrix, strip, row, c);
            prime->kernels->dot(prime, (uint64_t *[]){out[row].half[0] + at, out[row].half[1] + at},
                                terms, matrix->columns, STRIP);
        }
    }
    for (int row = 0; row < matrix->rows; row++) {
        out[row].level = matrix->level;
        out[row].scale = in[0].scale * matrix->scale;
    }
}
