/* Runs under valgrind with every secret random byte marked undefined, so that a branch or an
 * address that depends on a secret is reported as an error. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include "ckks/secret.h"
#include "tests/support/test.h"

enum { SLOTS = 2048 };
static Error err;

static void secret_bytes(void *const bytes, const size_t size) {
    randombytes_sysrandom_implementation.buf(bytes, size);
    VALGRIND_MAKE_MEM_UNDEFINED(bytes, size);
}

/* The linker sends the scheme's calls here: seeds are public. */
void __wrap_ckks_sample_seed(uint8_t seed[CKKS_SEED_BYTES]);
void __wrap_ckks_sample_seed(uint8_t seed[CKKS_SEED_BYTES]) {
    randombytes_sysrandom_implementation.buf(seed, CKKS_SEED_BYTES);
}

static int mark_randomness(void **state) {
    (void)state;
    static randombytes_implementation marked;
    if (sodium_init() < 0) return 1;
    marked = randombytes_sysrandom_implementation;
    marked.buf = secret_bytes;
    return randombytes_set_implementation(&marked);
}

static bool is_secret(const void *bytes, size_t size) {
    uint8_t undefined_bits[sizeof(Complex)] = {0};
    return VALGRIND_GET_VBITS(bytes, undefined_bits, size) == 1 &&
           !sodium_is_zero(undefined_bits, size);
}

static void nothing_depends_on_a_secret(void **state) {
    (void)state;
    if (!RUNNING_ON_VALGRIND) SKIP_BECAUSE("valgrind cannot run a sanitized program");
    static double values[SLOTS];
    static Complex slots[SLOTS];
    static uint8_t exported[2 * SLOTS];
    VALGRIND_MAKE_MEM_UNDEFINED(values, sizeof values);
    CkksParameters parameters;
    CkksContext *context = NULL;
    SecretKey *secret = NULL;
    CkksKey public_key, relinearization;
    RotationKey rotation;
    Ciphertext ciphertext;
    uint8_t seed[CKKS_SEED_BYTES];
    ASSERT_OK(ckks_parameters_parse("4096:35+1x25+40", &parameters, &err), err);
    ASSERT_OK(ckks_context_create(&parameters, &context, &err), err);
    ASSERT_OK(ciphertext_create(context, 1, &ciphertext, &err), err);

    ASSERT_OK(secret_key_generate(context, &secret, &err), err);
    secret_key_export(context, secret, exported);
    ASSERT_OK(ckks_make_public_key(context, secret, 1, &public_key, &err), err);
    ASSERT_OK(ckks_make_relinearization_key(context, secret, 1, &relinearization, &err), err);
    ASSERT_OK(ckks_make_rotation_key(context, secret, 3, 1, &rotation, &err), err);
    ASSERT_OK(ckks_encrypt_public(context, &public_key, values, &ciphertext, &err), err);
    ASSERT_OK(ckks_encrypt_secret(context, secret, values, seed, &ciphertext, &err), err);
    ASSERT_OK(ckks_decrypt(context, secret, &ciphertext, slots, &err), err);

    assert_true(is_secret(exported, 1) && is_secret(rotation.key.bodies, 8) &&
                is_secret(slots, 16));
    assert_int_equal(VALGRIND_COUNT_ERRORS, 0);
    rotation_key_free(&rotation);
    ckks_key_free(&relinearization);
    ckks_key_free(&public_key);
    ciphertext_free(&ciphertext);
    secret_key_free(secret);
    ckks_context_free(context);
}

static void a_lookup_by_a_secret_would_be_caught(void **state) {
    (void)state;
    if (!RUNNING_ON_VALGRIND) SKIP_BECAUSE("valgrind cannot run a sanitized program");
    static volatile uint8_t table[3];
    int64_t coefficient = 0;
    const unsigned before = VALGRIND_COUNT_ERRORS;
    ckks_sample_ternary(&coefficient, 1);
    table[coefficient + 1] = 1;
    assert_true(VALGRIND_COUNT_ERRORS > before && table[0] + table[1] + table[2] == 1);
}

int main(int argc, char **argv) {
    /* Valgrind cannot run a sanitized program, whose tests are therefore skipped. */
#ifndef __SANITIZE_ADDRESS__
    if (argc == 1 && !RUNNING_ON_VALGRIND) {
        execlp("valgrind", "valgrind", "--quiet", argv[0], "inner", NULL);
        perror("valgrind (scripts/install-deps test installs it)");
        return 1;
    }
#endif
    (void)argc, (void)argv;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_depends_on_a_secret),
        cmocka_unit_test(a_lookup_by_a_secret_would_be_caught),
    };
    return cmocka_run_group_tests(tests, mark_randomness, NULL);
}
