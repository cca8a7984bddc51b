#include "ckks/evaluator.h"

#include <assert.h>
#include <omp.h>
#include <stdlib.h>

#include "base/memory.h"

struct CkksEvaluator {
    const CkksContext *context;
    int threads;
    Digits *digits;
    uint64_t *sums[2], *lifted, *third; /* Extended polynomials. */
};

Status ckks_evaluator_create(const CkksContext *context, int level, int threads,
                             CkksEvaluator **out, Error *err) {
    const size_t words = (size_t)(level + 2) * context->degree;
    Digits *digits = NULL;
    *out = NULL;
    TRY(digits_create(context, level, 1, &digits, err));
    uint64_t *block = memory_aligned(4 * words, sizeof *block);
    if (!block || !(*out = malloc(sizeof **out))) {
        digits_free(digits, 1);
        free(block);
        return error_no_memory(err);
    }
    **out = (CkksEvaluator){.context = context,
                            .threads = MIN(threads, level + 2), /* One a run. */
                            .digits = digits,
                            .sums = {block, block + words},
                            .lifted = block + 2 * words,
                            .third = block + 3 * words};
    return OK;
}

void ckks_evaluator_free(CkksEvaluator *evaluator) {
    if (!evaluator) return;
    digits_free(evaluator->digits, 1);
    free(evaluator->sums[0]);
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
    assert(level > 0 && !ciphertext->extended);
    for (int h = 0; h < 2; h++) divide_by_last(evaluator, ciphertext->half[h], level, level);
    ciphertext->scale /= (double)evaluator->context->primes[level].modulus.p;
    ciphertext->level--;
}

static void divide_by_special(CkksEvaluator *e, uint64_t *runs, int level) {
    divide_by_last(e, runs, level + 1, e->context->top_level + 1);
}

void ckks_drop_special(CkksEvaluator *evaluator, Ciphertext *ciphertext) {
    assert(ciphertext->extended);
    for (int h = 0; h < 2; h++)
        divide_by_special(evaluator, ciphertext->half[h], ciphertext->level);
    ciphertext->extended = false;
}

/* An extended encryption, in e->sums, of what the key carries times the polynomial that was split.
 */
static Ciphertext switch_key(CkksEvaluator *e, const Digits *digits, const CkksKey *key,
                             double scale) {
    const CkksContext *context = e->context;
    const int level = digits->level;
#pragma omp parallel for num_threads(e->threads)
    for (int run = 0; run <= level + 1; run++) {
        const CkksPrime *prime = ckks_prime(context, level, run);
        const size_t at = run * context->degree;
        DotTerm terms[CKKS_MAX_PRIMES];
        digits_times_key(context, digits, key, run, 0, terms);
        prime->kernels->dot(prime, (uint64_t *[]){e->sums[0] + at, e->sums[1] + at}, terms,
                            level + 1, context->degree);
    }
    return (Ciphertext){level, scale, {e->sums[0], e->sums[1]}, .extended = true};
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
    out->extended = false;
    digits_split(context, evaluator->third, level, evaluator->threads, evaluator->digits);
    Ciphertext switched = switch_key(evaluator, evaluator->digits, relinearization, out->scale);
    ckks_drop_special(evaluator, &switched);
    ciphertext_add(context, out, &switched);
}

/* Adds the half that needed no switching to `switched`, and permutes that into `out`. */
static void finish_rotation(const CkksEvaluator *e, const Ciphertext *switched,
                            const uint64_t *first_half, const RotationKey *key, Ciphertext *out) {
    const size_t degree = e->context->degree;
#pragma omp parallel for num_threads(e->threads)
    for (int run = 0; run <= switched->level + switched->extended; run++) {
        const CkksPrime *prime = ckks_prime(e->context, switched->level, run);
        const size_t at = run * degree;
        uint64_t *body = switched->half[0] + at, *mask = switched->half[1] + at;
        uint64_t *new_body = out->half[0] + at, *new_mask = out->half[1] + at;
        prime->kernels->add(prime, body, body, first_half + at);
        for (size_t i = 0; i < degree; i++) {
            const uint32_t source = key->sources[i];
            new_body[i] = body[source];
            new_mask[i] = mask[source];
        }
    }
    out->level = switched->level;
    out->scale = switched->scale;
    out->extended = switched->extended;
}

void ckks_hoist(CkksEvaluator *evaluator, const Ciphertext *in, Digits *digits) {
    digits_split(evaluator->context, in->half[1], in->level, evaluator->threads, digits);
}

void ckks_rotate_hoisted(CkksEvaluator *evaluator, const Ciphertext *in, const Digits *digits,
                         const RotationKey *key, Ciphertext *out) {
    assert(digits->whole == in->half[1] && digits->level == in->level && !in->extended);
    Ciphertext switched = switch_key(evaluator, digits, &key->key, in->scale);
    ckks_drop_special(evaluator, &switched);
    finish_rotation(evaluator, &switched, in->half[0], key, out);
}

void ckks_rotate(CkksEvaluator *evaluator, const Ciphertext *in, const RotationKey *key,
                 Ciphertext *out) {
    ckks_hoist(evaluator, in, evaluator->digits);
    ckks_rotate_hoisted(evaluator, in, evaluator->digits, key, out);
}

/* Only the half that is switched has to be divided, since the switch extends it again. */
void ckks_rotate_extended(CkksEvaluator *evaluator, Ciphertext *ciphertext,
                          const RotationKey *key) {
    assert(ciphertext->extended);
    divide_by_special(evaluator, ciphertext->half[1], ciphertext->level);
    ckks_hoist(evaluator, ciphertext, evaluator->digits);
    const Ciphertext switched =
        switch_key(evaluator, evaluator->digits, &key->key, ciphertext->scale);
    finish_rotation(evaluator, &switched, ciphertext->half[0], key, ciphertext);
}
