#include "ckks/digits.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

Status digits_create(const CkksContext *context, int level, int count, Digits **out, Error *err) {
    const size_t words = (size_t)(level + 2) * (size_t)(level + 1) * ckks_padded_run(context);
    bool complete = (*out = calloc((size_t)count, sizeof **out)) != NULL;
    for (int i = 0; complete && i < count; i++)
        complete = ((*out)[i].runs = memory_aligned(words, sizeof(uint64_t))) != NULL;
    if (complete) return OK;
    digits_free(*out, count);
    *out = NULL;
    return error_no_memory(err);
}

void digits_free(Digits *digits, int count) {
    for (int i = 0; digits && i < count; i++) free(digits[i].runs);
    free(digits);
}

static uint64_t *run_of(const CkksContext *context, const Digits *digits, int run, int digit) {
    return digits->runs + (size_t)(run * (digits->level + 1) + digit) * ckks_padded_run(context);
}

/* Modulo its own prime a digit is a run of the whole, so its place is free to work in. */
void digits_split(const CkksContext *context, const uint64_t *whole, int level, int threads,
                  Digits *out) {
    out->level = level;
    out->whole = whole;
#pragma omp parallel for num_threads(threads)
    for (int digit = 0; digit <= level; digit++) {
        const CkksPrime *own = &context->primes[digit];
        uint64_t *coefficients = run_of(context, out, digit, digit);
        own->kernels->inverse(own, coefficients, whole + digit * context->degree);
        for (int run = 0; run <= level + 1; run++) {
            const CkksPrime *prime = ckks_prime(context, level, run);
            if (run != digit)
                prime->kernels->forward(prime, run_of(context, out, run, digit), coefficients,
                                        own->modulus.p);
        }
    }
}

void digits_times_key(const CkksContext *context, const Digits *digits, const CkksKey *key, int run,
                      size_t at, DotTerm *terms) {
    assert(digits->level <= key->level && key->rows == key->level + 1);
    const int prime = ckks_prime_index(context, digits->level, run);
    for (int digit = 0; digit <= digits->level; digit++) {
        const uint64_t *residues = digit == run ? digits->whole + run * context->degree
                                                : run_of(context, digits, run, digit);
        const size_t row = ckks_key_offset(context, key, digit, prime) + at;
        terms[digit] = (DotTerm){residues + at, {key->bodies + row, key->masks + row}};
    }
}
