#include "ckks/secret.h"

#include <assert.h>
#include <sodium.h>

#include "ckks/encoder.h"

static const CkksKernels *const constant_time = &ckks_kernels_portable;

/* One allocation from sodium_malloc. */
struct SecretKey {
    int64_t *coefficients;
    uint64_t runs[]; /* Transformed, for every prime. */
};

/* Polynomials to work in: one allocation from sodium_malloc, which wipes it when it is freed. */
typedef struct {
    int64_t *small[3];
    uint64_t *run[3];
    Complex *work;
} Scratch;

static Status scratch_open(const CkksContext *context, Scratch *scratch, Error *err) {
    const size_t degree = context->degree;
    int64_t *block = sodium_allocarray(7 * degree, sizeof *block);
    if (!block) return error_no_memory(err);
    for (size_t i = 0; i < 3; i++) {
        scratch->small[i] = block + i * degree;
        scratch->run[i] = (uint64_t *)block + (3 + i) * degree;
    }
    scratch->work = (Complex *)(block + 6 * degree);
    return OK;
}

static void scratch_close(Scratch *scratch) { sodium_free(scratch->small[0]); }

static void transform_signed(const CkksPrime *prime, const int64_t *coefficients, uint64_t *run) {
    for (size_t i = 0; i < prime->degree; i++)
        run[i] = mod_from_signed(coefficients[i], &prime->modulus);
    constant_time->forward(prime, run, run, prime->modulus.p);
}

static SecretKey *secret_allocate(const CkksContext *context) {
    const size_t run_words = (size_t)(context->top_level + 2) * context->degree;
    SecretKey *secret =
        sodium_malloc(sizeof *secret + (run_words + context->degree) * sizeof(uint64_t));
    if (secret) secret->coefficients = (int64_t *)secret->runs + run_words;
    return secret;
}

static void secret_transform(const CkksContext *context, SecretKey *secret) {
    for (int i = 0; i <= context->top_level + 1; i++)
        transform_signed(&context->primes[i], secret->coefficients,
                         secret->runs + i * context->degree);
}

Status secret_key_generate(const CkksContext *context, SecretKey **out, Error *err) {
    if (!(*out = secret_allocate(context))) return error_no_memory(err);
    ckks_sample_ternary((*out)->coefficients, context->degree);
    secret_transform(context, *out);
    return OK;
}

Status secret_key_import(const CkksContext *context, const uint8_t *bytes, SecretKey **out,
                         Error *err) {
    *out = NULL;
    unsigned above_two = 0;
    for (size_t i = 0; i < context->degree; i++) above_two |= (bytes[i] + 1u) >> 2;
    if (above_two) return error_set(err, ERR_FORMAT, "the secret key is not ternary");
    if (!(*out = secret_allocate(context))) return error_no_memory(err);
    for (size_t i = 0; i < context->degree; i++) (*out)->coefficients[i] = bytes[i] - 1;
    secret_transform(context, *out);
    return OK;
}

void secret_key_export(const CkksContext *context, const SecretKey *secret, uint8_t *bytes) {
    for (size_t i = 0; i < context->degree; i++) bytes[i] = (uint8_t)(secret->coefficients[i] + 1);
}

void secret_key_free(SecretKey *secret) { sodium_free(secret); }

/* body = small - mask * secret */
static void hide(const CkksPrime *prime, const int64_t *small, const uint64_t *mask,
                 const uint64_t *secret, uint64_t *body) {
    transform_signed(prime, small, body);
    for (size_t i = 0; i < prime->degree; i++)
        body[i] = mod_sub(body[i], mod_mul(mask[i], secret[i], &prime->modulus), prime->modulus.p);
}

typedef enum { CARRIES_NOTHING, CARRIES_SECRET, CARRIES_SQUARE } Cargo;

/* body += special prime * cargo. Modulo the other primes, a row's cargo is zero. */
static void load_cargo(const CkksContext *context, int row, const uint64_t *secret, Cargo cargo,
                       uint64_t *body) {
    const Modulus *modulus = &context->primes[row].modulus;
    const uint64_t special = context->primes[context->top_level + 1].modulus.p % modulus->p;
    for (size_t i = 0; i < context->degree; i++) {
        const uint64_t value =
            cargo == CARRIES_SQUARE ? mod_mul(secret[i], secret[i], modulus) : secret[i];
        body[i] = mod_add(body[i], mod_mul(value, special, modulus), modulus->p);
    }
}

/* With `sources`, the rows are hidden under the secret with that permutation undone. */
static Status make_key(const CkksContext *context, const SecretKey *secret, int level, Cargo cargo,
                       const uint32_t *sources, CkksKey *key, Error *err) {
    uint8_t seed[CKKS_SEED_BYTES];
    ckks_sample_seed(seed);
    TRY(ckks_key_create(context, level, cargo == CARRIES_NOTHING ? 1 : level + 1, seed, key, err));
    Scratch scratch;
    TRY(scratch_open(context, &scratch, err));
    for (int row = 0; row < key->rows; row++) {
        ckks_sample_error(scratch.small[0], context->degree);
        for (int run = 0; run <= level + 1; run++) {
            const int prime = ckks_prime_index(context, level, run);
            const size_t at = ckks_key_offset(context, key, row, prime);
            const uint64_t *plain = secret->runs + prime * context->degree;
            for (size_t i = 0; i < context->degree; i++)
                scratch.run[0][sources ? sources[i] : i] = plain[i];
            hide(&context->primes[prime], scratch.small[0], key->masks + at, scratch.run[0],
                 key->bodies + at);
            if (run == row && cargo != CARRIES_NOTHING)
                load_cargo(context, row, plain, cargo, key->bodies + at);
        }
    }
    scratch_close(&scratch);
    return OK;
}

Status ckks_make_public_key(const CkksContext *context, const SecretKey *secret, int level,
                            CkksKey *out, Error *err) {
    return make_key(context, secret, level, CARRIES_NOTHING, NULL, out, err);
}

Status ckks_make_relinearization_key(const CkksContext *context, const SecretKey *secret, int level,
                                     CkksKey *out, Error *err) {
    return make_key(context, secret, level, CARRIES_SQUARE, NULL, out, err);
}

Status ckks_make_rotation_key(const CkksContext *context, const SecretKey *secret, int steps,
                              int level, RotationKey *out, Error *err) {
    TRY(rotation_key_start(context, steps, out, err));
    return make_key(context, secret, level, CARRIES_SECRET, out->sources, &out->key, err);
}

Status ckks_encrypt_secret(const CkksContext *context, const SecretKey *secret,
                           const double *values, uint8_t seed[CKKS_SEED_BYTES], Ciphertext *out,
                           Error *err) {
    const size_t degree = context->degree;
    Scratch scratch;
    TRY(scratch_open(context, &scratch, err));
    ckks_sample_seed(seed);
    ckks_encode(context, values, out->scale, scratch.work, scratch.small[0]);
    ckks_sample_error(scratch.small[1], degree);
    for (size_t i = 0; i < degree; i++) scratch.small[0][i] += scratch.small[1][i];
    for (int run = 0; run <= out->level; run++) {
        const size_t at = run * degree;
        ckks_expand_mask(context, seed, 0, run, out->half[1] + at);
        hide(&context->primes[run], scratch.small[0], out->half[1] + at, secret->runs + at,
             out->half[0] + at);
    }
    scratch_close(&scratch);
    return OK;
}

/* result = key_run * the ternary polynomial in small[0] + the error in small[1] */
static void blind(const CkksPrime *prime, const uint64_t *key_run, const Scratch *scratch,
                  uint64_t *result) {
    transform_signed(prime, scratch->small[0], scratch->run[0]);
    transform_signed(prime, scratch->small[1], result);
    for (size_t i = 0; i < prime->degree; i++)
        result[i] = mod_add(result[i], mod_mul(key_run[i], scratch->run[0][i], &prime->modulus),
                            prime->modulus.p);
}

/* Blinds one half of the public key and divides it by the special prime, which shrinks its noise.
 */
static void blind_half(const CkksContext *context, const CkksKey *key, const uint64_t *key_half,
                       const Scratch *scratch, int level, uint64_t *half) {
    const int last = context->top_level + 1;
    const CkksPrime *special = &context->primes[last];
    uint64_t *remainder = scratch->run[1], *lifted = scratch->run[2];
    ckks_sample_error(scratch->small[1], context->degree);
    blind(special, key_half + ckks_key_offset(context, key, 0, last), scratch, remainder);
    constant_time->inverse(special, remainder, remainder);
    for (int run = 0; run <= level; run++, half += context->degree) {
        const CkksPrime *prime = &context->primes[run];
        blind(prime, key_half + ckks_key_offset(context, key, 0, run), scratch, half);
        constant_time->forward(prime, lifted, remainder, special->modulus.p);
        constant_time->scale_difference(prime, half, half, lifted, context->inverses[last][run]);
    }
}

Status ckks_encrypt_public(const CkksContext *context, const CkksKey *public_key,
                           const double *values, Ciphertext *out, Error *err) {
    assert(out->level <= public_key->level);
    Scratch scratch;
    TRY(scratch_open(context, &scratch, err));
    ckks_sample_ternary(scratch.small[0], context->degree);
    blind_half(context, public_key, public_key->bodies, &scratch, out->level, out->half[0]);
    blind_half(context, public_key, public_key->masks, &scratch, out->level, out->half[1]);
    ckks_encode(context, values, out->scale, scratch.work, scratch.small[2]);
    for (int run = 0; run <= out->level; run++) {
        const CkksPrime *prime = &context->primes[run];
        uint64_t *body = out->half[0] + run * context->degree;
        transform_signed(prime, scratch.small[2], scratch.run[0]);
        constant_time->add(prime, body, body, scratch.run[0]);
    }
    scratch_close(&scratch);
    return OK;
}

Status ckks_decrypt(const CkksContext *context, const SecretKey *secret,
                    const Ciphertext *ciphertext, Complex *slots, Error *err) {
    Scratch scratch;
    TRY(scratch_open(context, &scratch, err));
    const CkksPrime *base = &context->primes[0];
    const uint64_t p = base->modulus.p;
    uint64_t *sum = scratch.run[0];
    for (size_t i = 0; i < context->degree; i++)
        sum[i] = mod_add(ciphertext->half[0][i],
                         mod_mul(ciphertext->half[1][i], secret->runs[i], &base->modulus), p);
    constant_time->inverse(base, sum, sum);
    for (size_t i = 0; i < context->degree; i++) scratch.small[0][i] = mod_centered(sum[i], p);
    ckks_decode(context, scratch.small[0], ciphertext->scale, scratch.work, slots);
    scratch_close(&scratch);
    return OK;
}
