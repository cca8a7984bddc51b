#include "ckks/keys.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void ckks_expand_mask(const CkksContext *context, const uint8_t seed[CKKS_SEED_BYTES], int row,
                      int prime_index, uint64_t *run) {
    ckks_expand_seed(seed, (uint32_t)(row * CKKS_MAX_PRIMES + prime_index),
                     &context->primes[prime_index].modulus, run, context->degree);
}

Status ckks_key_create(const CkksContext *context, int level, int rows,
                       const uint8_t seed[CKKS_SEED_BYTES], CkksKey *out, Error *err) {
    const size_t words = (size_t)rows * (size_t)(level + 2) * ckks_padded_run(context);
    *out = (CkksKey){.level = level, .rows = rows};
    memcpy(out->seed, seed, CKKS_SEED_BYTES);
    out->bodies = memory_aligned(2 * words, sizeof(uint64_t));
    if (!out->bodies) return error_no_memory(err);
    out->masks = out->bodies + words;
    for (int row = 0; row < rows; row++) {
        for (int run = 0; run <= level + 1; run++) {
            const int prime = ckks_prime_index(context, level, run);
            ckks_expand_mask(context, seed, row, prime,
                             out->masks + ckks_key_offset(context, out, row, prime));
        }
    }
    return OK;
}

void ckks_key_free(CkksKey *key) {
    free(key->bodies);
    *key = (CkksKey){0};
}

Status rotation_key_start(const CkksContext *context, int steps, RotationKey *out, Error *err) {
    *out = (RotationKey){.steps = steps, .sources = malloc(context->degree * sizeof(uint32_t))};
    if (!out->sources) return error_no_memory(err);
    ckks_galois_sources(context, ckks_galois_element(context, steps), out->sources);
    return OK;
}

void rotation_key_free(RotationKey *key) {
    ckks_key_free(&key->key);
    free(key->sources);
    key->sources = NULL;
}
