#include "ckks/evaluator.h"

#include <assert.h>
#include <omp.h>
#include <stdlib.h>

#include "base/memory.h"

struct CkksEvaluator {
    const CkksContext *context;
    int threads;
    const Ciphertext *hoisted;
    uint64_t *digits;                   /* [run][digit]: each digit, modulo each extended prime. */
    uint64_t *sums[2], *lifted, *third; /* Extended polynomials. */
};

Status ckks_evaluator_create(const CkksContext *context, int level, int threads,
                             CkksEvaluator **out, Error *err) {
    const size_t words = (size_t)(level + 2) * context->degree;
    uint64_t *block = memory_aligned(words * (size_t)(4 + level + 1), sizeof *block);
    *out = block ? malloc(sizeof **out) : NULL;
    if (!*out) {
        free(block);
        return error_no_memory(err);
    }
    **out = (CkksEvaluator){.context = context,
                            .threads = MIN(threads, level + 2), /* One a run. */
                            .sums = {block, block + words},
                            .lifted = block + 2 * words,
                            .third = block + 3 * words,
                            .digits = block + 4 * words};
    return OK;
}

void ckks_evaluator_free(CkksEvaluator *evaluator) {
    if (evaluator) free(evaluator->sums[0]);
    free(evaluator);
}

/* Divides, rounding, by the prime of the run after the first `kept`, which is destroyed. */
static void divide_by_last(CkksEvaluator *e, uint64_t *runs, int kept, int divisor_index) {
    const CkksContext *context = e->context;
    const CkksPrime *divisor = &context->primes[divisor_index];
    uint64_t *remainder = runs + kept * context->degree;
    divisor->kernels->inverse(divisor, remainder, remainder);
#pragma omp parallel for num_threads(e->threads)
    for (int run = 0; run < kept; run++) {
        const CkksPrime *prime = &context->primes[run];
        uint64_t *lifted = e->lifted + omp_get_thread_num() * context->degree;
        uint64_t *values = runs + run * context->degree;
        prime->kernels->forward(prime, lifted, remainder, divisor->modulus.p);
        prime->kernels->scale_difference(prime, values, values, lifted,
                                         context->inverses[divisor_index][run]);
    }
}

void ckks_rescale(CkksEvaluator *evaluator, Ciphertext *ciphertext) {
    const int level = ciphertext->level;
    assert(level > 0);
    for (int h = 0; h < 2; h++) divide_by_last(evaluator, ciphertext->half[h], level, level);
    ciphertext->scale /= (double)evaluator->context->primes[level].modulus.p;
    ciphertext->level--;
}

static uint64_t *digit_run(const CkksEvaluator *e, int level, int run, int digit) {
    return e->digits + ((size_t)run * (size_t)(level + 1) + (size_t)digit) * e->context->degree;
}

/* Digit d is the polynomial's residue modulo prime d. In its own prime it needs no copy. */
static void split_into_digits(CkksEvaluator *e, const uint64_t *runs, int level) {
    const CkksContext *context = e->context;
#pragma omp parallel for num_threads(e->threads)
    for (int digit = 0; digit <= level; digit++) {
        const CkksPrime *own = &context->primes[digit];
        uint64_t *coefficients = e->lifted + omp_get_thread_num() * context->degree;
        own->kernels->inverse(own, coefficients, runs + digit * context->degree);
        for (int run = 0; run <= level + 1; run++) {
            const CkksPrime *prime = ckks_prime(context, level, run);
            if (run != digit)
                prime->kernels->forward(prime, digit_run(e, level, run, digit), coefficients,
                                        own->modulus.p);
        }
    }
}

/* Leaves in e->sums an encryption of what the key carries times the polynomial that was split. */
static void switch_key(CkksEvaluator *e, const uint64_t *runs, int level, const CkksKey *key) {
    const CkksContext *context = e->context;
    assert(level <= key->level && key->rows == key->level + 1);
#pragma omp parallel for num_threads(e->threads)
    for (int run = 0; run <= level + 1; run++) {
        const int index = ckks_prime_index(context, level, run);
        const size_t at = run * context->degree;
        DotTerm terms[CKKS_MAX_PRIMES];
        for (int digit = 0; digit <= level; digit++) {
            const size_t row = ckks_key_offset(context, key, digit, index);
            terms[digit] = (DotTerm){digit == run ? runs + at : digit_run(e, level, run, digit),
                                     {key->bodies + row, key->masks + row}};
        }
        const CkksPrime *prime = &context->primes[index];
        prime->kernels->dot(prime, (uint64_t *[]){e->sums[0] + at, e->sums[1] + at}, terms,
                            level + 1, context->degree);
    }
    for (int h = 0; h < 2; h++) divide_by_last(e, e->sums[h], level + 1, context->top_level + 1);
}

void ckks_multiply(CkksEvaluator *evaluator, const Ciphertext *a, const Ciphertext *b,
                   const CkksKey *relinearization, Ciphertext *out) {
    const CkksContext *context = evaluator->context;
    const int level = a->level;
    assert(b->level == level);
#pragma omp parallel for num_threads(evaluator->threads)
    for (int run = 0; run <= level; run++) {
        const CkksPrime *prime = &context->primes[run];
        const size_t at = run * context->degree;
        uint64_t *cross = evaluator->sums[0] + at;
        DotTerm term = {a->half[1] + at, {b->half[0] + at, b->half[1] + at}};
        prime->kernels->dot(prime, (uint64_t *[]){cross, evaluator->third + at}, &term, 1,
                            context->degree);
        term.factor = a->half[0] + at;
        prime->kernels->dot(prime, (uint64_t *[]){out->half[0] + at, out->half[1] + at}, &term, 1,
                            context->degree);
        prime->kernels->add(prime, out->half[1] + at, out->half[1] + at, cross);
    }
    out->scale = a->scale * b->scale;
    out->level = level;
    evaluator->hoisted = NULL;
    split_into_digits(evaluator, evaluator->third, level);
    switch_key(evaluator, evaluator->third, level, relinearization);
    const Ciphertext switched = {level, out->scale, {evaluator->sums[0], evaluator->sums[1]}};
    ciphertext_add(context, out, &switched);
}

void ckks_hoist(CkksEvaluator *evaluator, const Ciphertext *ciphertext) {
    evaluator->hoisted = ciphertext;
    split_into_digits(evaluator, ciphertext->half[1], ciphertext->level);
}

void ckks_rotate_hoisted(CkksEvaluator *evaluator, const RotationKey *key, Ciphertext *out) {
    const CkksContext *context = evaluator->context;
    const Ciphertext in = *evaluator->hoisted;
    const size_t degree = context->degree;
    switch_key(evaluator, in.half[1], in.level, &key->key);
#pragma omp parallel for num_threads(evaluator->threads)
    for (int run = 0; run <= in.level; run++) {
        const CkksPrime *prime = &context->primes[run];
        const size_t at = run * degree;
        uint64_t *body = evaluator->sums[0] + at, *mask = evaluator->sums[1] + at;
        uint64_t *new_body = out->half[0] + at, *new_mask = out->half[1] + at;
        prime->kernels->add(prime, body, body, in.half[0] + at);
        for (size_t i = 0; i < degree; i++) {
            const uint32_t source = key->sources[i];
            new_body[i] = body[source];
            new_mask[i] = mask[source];
        }
    }
    out->level = in.level;
    out->scale = in.scale;
}

void ckks_rotate(CkksEvaluator *evaluator, const Ciphertext *in, const RotationKey *key,
                 Ciphertext *out) {
    ckks_hoist(evaluator, in);
    ckks_rotate_hoisted(evaluator, key, out);
}
