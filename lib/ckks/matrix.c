/* The plaintexts and the keys are far larger than any cache, so the work goes strip by strip, and
 * reads each of them once. Three facts allow that and halve the plaintexts:
 *  - A rotation takes each aligned strip of a transformed polynomial from one other strip.
 *  - A switched pair need not be divided by the special prime until it has been summed.
 *  - The transform of a plaintext of real values reads the same from both ends. */
#include "ckks/matrix.h"

#include <assert.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "ckks/encoder.h"

enum { STRIP = 8 * CKKS_DOT_STEP, STRIP_LINES = STRIP / CKKS_LINE };

_Static_assert(STRIP - 1 <= UINT8_MAX, "a place in a strip is kept in a byte");

/* One thread's memory. A bundle is both halves of a line, then both of its mirror image. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) uint64_t special[STRIP]; /* That prime, modulo the present one. */
    uint64_t zeros[STRIP];
    uint64_t pair[2][STRIP];
    ResidueBundle *sums;    /* [line][row] */
    ResidueBundle *columns; /* [line][column] */
} StripScratch;

struct CkksMatrix {
    const CkksContext *context;
    int rows, inputs, taps, columns, level, threads;
    double scale;
    size_t strips;      /* In half a run. */
    uint64_t *residues; /* [run][line of its first half][row][column][CKKS_LINE] */
    StripScratch *benches;
    ResidueBundle *bundles; /* Those of all the benches. */
};

/* A strip of the first half of a run or, read backwards, its mirror image in the second. */
typedef struct {
    int run;
    size_t strip;
    bool mirrored;
} Place;

/* The entries of every row and column, for the line that starts at residue `at` of a run. */
static uint64_t *entries_at(const CkksMatrix *m, int run, size_t at) {
    return m->residues + (run * m->context->slots + at) * m->rows * m->columns;
}

size_t ckks_matrix_entry_bytes(const CkksContext *context, int level) {
    return (size_t)(level + 2) * context->slots * sizeof(uint64_t);
}

static Status encode_entry(CkksMatrix *m, const CkksMatrixSpec *spec, int row, int column,
                           uint64_t *runs, Error *err) {
    const CkksContext *context = m->context;
    double *values = calloc(context->slots, sizeof *values);
    if (!values) return error_no_memory(err);
    spec->entry(spec->source, row, column, values);
    const Status status = ckks_encode_public(context, values, m->scale, m->level, true, runs, err);
    free(values);
    TRY(status);
    for (int run = 0; run <= m->level + 1; run++)
        for (size_t at = 0; at < context->slots; at += CKKS_LINE)
            memcpy(entries_at(m, run, at) + (row * m->columns + column) * CKKS_LINE,
                   runs + run * context->degree + at, sizeof(ResidueLine));
    return OK;
}

static Status encode_entries(CkksMatrix *m, const CkksMatrixSpec *spec, Error *err) {
    const size_t words = (size_t)(m->level + 2) * m->context->degree;
    uint64_t *runs = memory_aligned(m->threads * words, sizeof *runs);
    if (!runs) return error_no_memory(err);
    Status status = OK;
#pragma omp parallel for num_threads(m->threads)
    for (int i = 0; i < m->rows * m->columns; i++) {
        Error own_err;
        const Status own = encode_entry(m, spec, i / m->columns, i % m->columns,
                                        runs + omp_get_thread_num() * words, &own_err);
        if (own != OK) {
#pragma omp critical
            status = error_set(err, own, "%s", own_err.message);
        }
    }
    free(runs);
    return status;
}

static Status make_benches(CkksMatrix *m, Error *err) {
    const size_t bundles_each = STRIP_LINES * (size_t)(m->rows + m->columns);
    m->benches = memory_aligned(m->threads, sizeof *m->benches);
    m->bundles = memory_aligned(m->threads * bundles_each, sizeof *m->bundles);
    if (!m->benches || !m->bundles) return error_no_memory(err);
    for (int i = 0; i < m->threads; i++) {
        m->benches[i].sums = m->bundles + i * bundles_each;
        m->benches[i].columns = m->benches[i].sums + STRIP_LINES * m->rows;
    }
    return OK;
}

Status ckks_matrix_create(const CkksContext *context, const CkksMatrixSpec *spec, int threads,
                          CkksMatrix **out, Error *err) {
    const int columns = spec->inputs * spec->taps;
    assert(columns <= CKKS_MATRIX_MAX_COLUMNS);
    *out = NULL;
    CkksMatrix *m = malloc(sizeof *m);
    if (!m) return error_no_memory(err);
    *m = (CkksMatrix){
        .context = context,
        .rows = spec->rows,
        .inputs = spec->inputs,
        .taps = spec->taps,
        .columns = columns,
        .level = spec->level,
        .threads = threads,
        .scale = spec->scale,
        .strips = context->slots / STRIP,
        .residues = memory_aligned((size_t)spec->rows * columns,
                                   ckks_matrix_entry_bytes(context, spec->level)),
    };
    Status status = m->residues ? make_benches(m, err) : error_no_memory(err);
    if (status == OK) status = encode_entries(m, spec, err);
    if (status == OK)
        *out = m;
    else
        ckks_matrix_free(m);
    return status;
}

void ckks_matrix_free(CkksMatrix *matrix) {
    if (!matrix) return;
    free(matrix->residues);
    free(matrix->benches);
    free(matrix->bundles);
    free(matrix);
}

static size_t start_of(const CkksMatrix *m, Place place) {
    return place.mirrored ? m->context->degree - (place.strip + 1) * STRIP : place.strip * STRIP;
}

static void sum_terms(const CkksMatrix *m, int run, const DotTerm *terms, int count,
                      StripScratch *bench) {
    const CkksPrime *prime = ckks_prime(m->context, m->level, run);
    prime->kernels->dot(prime, (uint64_t *[]){bench->pair[0], bench->pair[1]}, terms, count, STRIP);
}

/* Residue i of the column's strip is residue order[i] of the bench's pair. */
static void store_column(const CkksMatrix *m, Place place, int column, const uint8_t *order,
                         StripScratch *bench) {
    for (int line = 0; line < STRIP_LINES; line++, order += CKKS_LINE) {
        ResidueLine *to = bench->columns[line * m->columns + column] + 2 * place.mirrored;
#pragma GCC unroll 8
        for (int i = 0; i < CKKS_LINE; i++) {
            const size_t from = order[i];
            to[0][i] = bench->pair[0][from];
            to[1][i] = bench->pair[1][from];
        }
    }
}

/* Leaves in the bench's pair the strip at `from` of an input, extended, and switched if there is a
 * key. To extend is to multiply by the special prime, modulo which the result is zero. */
static void switch_strip(const CkksMatrix *m, const CkksMatrixOperands *operands, int input,
                         const RotationKey *key, int run, size_t from, StripScratch *bench) {
    DotTerm terms[CKKS_MAX_PRIMES];
    int count = 0;
    if (key) {
        digits_times_key(m->context, &operands->digits[input], &key->key, run, from, terms);
        count = m->level + 1;
    }
    if (run <= m->level) {
        uint64_t *const *half = operands->inputs[input].half;
        const size_t at = run * m->context->degree + from;
        terms[count++] =
            (DotTerm){bench->special, {half[0] + at, key ? bench->zeros : half[1] + at}};
    }
    sum_terms(m, run, terms, count, bench);
}

static void gather_tap(const CkksMatrix *m, const CkksMatrixOperands *operands, int tap,
                       Place place, StripScratch *bench) {
    const RotationKey *key = operands->taps[tap];
    const size_t start = start_of(m, place);
    const size_t from = key ? key->sources[start] / STRIP * STRIP : start;
    uint8_t order[STRIP];
    for (size_t i = 0; i < STRIP; i++) {
        const size_t at = start + (place.mirrored ? STRIP - 1 - i : i);
        order[i] = (uint8_t)((key ? key->sources[at] : at) - from);
    }
    for (int input = 0; input < m->inputs; input++) {
        switch_strip(m, operands, input, key, place.run, from, bench);
        store_column(m, place, input * m->taps + tap, order, bench);
    }
}

static void store_row(const CkksMatrix *m, int run, size_t strip, int row,
                      const StripScratch *bench, Ciphertext *out) {
    for (int h = 0; h < 2; h++) {
        uint64_t *front = out->half[h] + run * m->context->degree + strip * STRIP;
        uint64_t *back = out->half[h] + (run + 1) * m->context->degree - strip * STRIP;
        for (int line = 0; line < STRIP_LINES; line++) {
            ResidueLine *sums = bench->sums[line * m->rows + row];
            memcpy(front + line * CKKS_LINE, sums[h], sizeof *sums);
#pragma GCC unroll 8
            for (int i = 0; i < CKKS_LINE; i++) *--back = sums[2 + h][i];
        }
    }
}

static void apply_strip(const CkksMatrix *m, const CkksMatrixOperands *operands, int run,
                        size_t strip, StripScratch *bench, Ciphertext *out) {
    const CkksPrime *prime = ckks_prime(m->context, m->level, run);
    const uint64_t special =
        m->context->primes[m->context->top_level + 1].modulus.p % prime->modulus.p;
    for (size_t i = 0; i < STRIP; i++) bench->special[i] = special;
    for (int side = 0; side < 2; side++)
        for (int tap = 0; tap < m->taps; tap++)
            gather_tap(m, operands, tap, (Place){run, strip, side}, bench);
    for (int line = 0; line < STRIP_LINES; line++)
        prime->kernels->multiply_matrix(prime, bench->sums + line * m->rows,
                                        entries_at(m, run, strip * STRIP + line * CKKS_LINE),
                                        bench->columns + line * m->columns, m->rows, m->columns);
    for (int row = 0; row < m->rows; row++) store_row(m, run, strip, row, bench, &out[row]);
}

/* In this order a rotation by k reads the strip k turns away, so the digits that one tap has read
 * are still in the cache when its neighbour needs them. */
static size_t strip_for_turn(const CkksMatrix *m, size_t turn) {
    const CkksContext *context = m->context;
    const size_t strip = context->reversed[ckks_galois_element(context, (int)turn) / 2] / STRIP;
    return MIN(strip, 2 * m->strips - 1 - strip);
}

void ckks_matrix_apply(CkksMatrix *matrix, const CkksMatrixOperands *operands, Ciphertext *out) {
#pragma omp parallel for collapse(2) num_threads(matrix->threads)
    for (int run = 0; run <= matrix->level + 1; run++)
        for (size_t turn = 0; turn < matrix->strips; turn++)
            apply_strip(matrix, operands, run, strip_for_turn(matrix, turn),
                        &matrix->benches[omp_get_thread_num()], out);
    for (int row = 0; row < matrix->rows; row++) {
        out[row].level = matrix->level;
        out[row].scale = operands->inputs[0].scale * matrix->scale;
        out[row].extended = true;
    }
}
