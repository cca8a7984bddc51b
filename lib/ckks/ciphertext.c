#include "ckks/ciphertext.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "ckks/encoder.h"

Status ciphertext_create(const CkksContext *context, int level, Ciphertext *out, Error *err) {
    const size_t words = (size_t)(level + 1) * context->degree;
    uint64_t *data = memory_aligned(2 * words, sizeof *data);
    *out = (Ciphertext){0};
    if (!data) return error_no_memory(err);
    *out = (Ciphertext){.level = level, .scale = context->scale, .half = {data, data + words}};
    return OK;
}

void ciphertext_free(Ciphertext *ciphertext) {
    free(ciphertext->half[0]);
    *ciphertext = (Ciphertext){0};
}

Status ciphertexts_create(const CkksContext *context, int level, int count, Ciphertext **out,
                          Error *err) {
    *out = calloc((size_t)count, sizeof **out);
    Status status = *out ? OK : error_no_memory(err);
    for (int i = 0; i < count && status == OK; i++)
        status = ciphertext_create(context, level, *out + i, err);
    if (status == OK) return OK;
    ciphertexts_free(*out, count);
    *out = NULL;
    return status;
}

void ciphertexts_free(Ciphertext *ciphertexts, int count) {
    for (int i = 0; ciphertexts && i < count; i++) ciphertext_free(&ciphertexts[i]);
    free(ciphertexts);
}

void ciphertext_copy(const CkksContext *context, Ciphertext *to, const Ciphertext *from,
                     int level) {
    assert(level <= from->level && !from->extended);
    for (int h = 0; h < 2; h++)
        memcpy(to->half[h], from->half[h],
               (size_t)(level + 1) * context->degree * sizeof(uint64_t));
    to->level = level;
    to->scale = from->scale;
    to->extended = false;
}

static void add_to_half(const CkksContext *context, Ciphertext *sum, int h, const uint64_t *other) {
    for (int run = 0; run <= sum->level + sum->extended; run++) {
        const CkksPrime *prime = ckks_prime(context, sum->level, run);
        const size_t at = run * context->degree;
        prime->kernels->add(prime, sum->half[h] + at, sum->half[h] + at, other + at);
    }
}

void ciphertext_add(const CkksContext *context, Ciphertext *sum, const Ciphertext *other) {
    assert(other->level >= sum->level && fabs(other->scale / sum->scale - 1) < 1e-12);
    assert(other->extended == sum->extended && (!sum->extended || other->level == sum->level));
    for (int h = 0; h < 2; h++) add_to_half(context, sum, h, other->half[h]);
}

void ciphertext_add_plain(const CkksContext *context, Ciphertext *sum, const Plaintext *plaintext) {
    assert(plaintext->level >= sum->level && !sum->extended);
    add_to_half(context, sum, 0, plaintext->runs);
}

Status plaintext_create(const CkksContext *context, const double *values, int level, double scale,
                        Plaintext *out, Error *err) {
    *out = (Plaintext){level, memory_aligned((level + 1) * context->degree, sizeof(uint64_t))};
    if (!out->runs) return error_no_memory(err);
    const Status status = ckks_encode_public(context, values, scale, level, false, out->runs, err);
    if (status != OK) plaintext_free(out);
    return status;
}

void plaintext_free(Plaintext *plaintext) {
    free(plaintext->runs);
    plaintext->runs = NULL;
}
