#include <math.h>

#include "base/rng.h"
#include "ckks/evaluator.h"
#include "ckks/matrix.h"
#include "ckks/pack.h"
#include "ckks/secret.h"
#include "tests/support/test.h"

enum { SLOTS = 4096, LEVEL = 2 };

static CkksContext *context;
static SecretKey *secret;
static CkksEvaluator *evaluator;
static Ciphertext *scratch;
static Digits *digits;
static double values[SLOTS], want[SLOTS];
static Error err;

static int set_up(void **state) {
    (void)state;
    CkksParameters parameters;
    ASSERT_OK(ckks_parameters_parse("8192:44+3x33+46", &parameters, &err), err);
    ASSERT_OK(ckks_context_create(&parameters, &context, &err), err);
    ASSERT_OK(secret_key_generate(context, &secret, &err), err);
    ASSERT_OK(ckks_evaluator_create(context, LEVEL, 2, &evaluator, &err), err);
    ASSERT_OK(ciphertexts_create(context, LEVEL + 1, 4, &scratch, &err), err);
    ASSERT_OK(digits_create(context, LEVEL, 2, &digits, &err), err);
    Rng rng = rng_seeded(3, 0);
    for (int i = 0; i < SLOTS; i++) values[i] = 4 * rng_uniform(&rng) - 2;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    ciphertexts_free(scratch, 4);
    digits_free(digits, 2);
    ckks_evaluator_free(evaluator);
    secret_key_free(secret);
    ckks_context_free(context);
    return 0;
}

static Ciphertext *encrypt_values(int index, uint8_t seed[CKKS_SEED_BYTES]) {
    scratch[index].extended = false;
    scratch[index].level = LEVEL;
    scratch[index].scale = context->scale;
    ASSERT_OK(ckks_encrypt_secret(context, secret, values, seed, &scratch[index], &err), err);
    return &scratch[index];
}

static double worst_error(const SecretKey *key, const Ciphertext *ciphertext,
                          const double *wanted) {
    static Complex slots[SLOTS];
    ASSERT_OK(ckks_decrypt(context, key, ciphertext, slots, &err), err);
    double worst = 0;
    for (int i = 0; i < SLOTS; i++)
        worst = fmax(worst, hypot(slots[i].re - wanted[i], slots[i].im));
    return worst;
}

static void only_the_right_key_decrypts(void **state) {
    (void)state;
    uint8_t seed[CKKS_SEED_BYTES];
    const double noise = worst_error(secret, encrypt_values(0, seed), values);
    /* Encoding alone errs by about 1e-8, so a smaller figure would mean that no noise was added. */
    assert_true(noise > 4e-8 && noise < 1e-6);
    CkksKey public_key;
    ASSERT_OK(ckks_make_public_key(context, secret, LEVEL + 1, &public_key, &err), err);
    ASSERT_OK(ckks_encrypt_public(context, &public_key, values, &scratch[0], &err), err);
    assert_true(worst_error(secret, &scratch[0], values) < 1e-5);
    SecretKey *stranger = NULL;
    ASSERT_OK(secret_key_generate(context, &stranger, &err), err);
    assert_true(worst_error(stranger, &scratch[0], values) > 1000);
    secret_key_free(stranger);
    ckks_key_free(&public_key);
}

static void squares_twice(void **state) {
    (void)state;
    uint8_t seed[CKKS_SEED_BYTES];
    CkksKey key;
    ASSERT_OK(ckks_make_relinearization_key(context, secret, LEVEL, &key, &err), err);
    Ciphertext *x = encrypt_values(0, seed);
    for (int i = 0; i < 2; i++) {
        ckks_multiply(evaluator, x, x, &key, x);
        ckks_rescale(evaluator, x);
    }
    for (int i = 0; i < SLOTS; i++) want[i] = pow(values[i], 4);
    assert_int_equal(x->level, 0);
    assert_true(worst_error(secret, x, want) < 1e-4);
    ckks_key_free(&key);
}

static void hoisted_rotations_share_one_split(void **state) {
    (void)state;
    static const int steps[] = {1, -9, 2048};
    uint8_t seed[CKKS_SEED_BYTES];
    const Ciphertext *x = encrypt_values(0, seed);
    ckks_hoist(evaluator, x, digits);
    for (size_t s = 0; s < COUNT_OF(steps); s++) {
        RotationKey key;
        ASSERT_OK(ckks_make_rotation_key(context, secret, steps[s], LEVEL + s % 2, &key, &err),
                  err);
        ckks_rotate_hoisted(evaluator, x, digits, &key, &scratch[1]);
        for (int i = 0; i < SLOTS; i++) want[i] = values[(i + steps[s] + SLOTS) % SLOTS];
        assert_true(worst_error(secret, &scratch[1], want) < 2e-5);
        rotation_key_free(&key);
    }
}

static void ramp(const void *source, int row, int column, double *entry) {
    (void)source;
    for (int i = 0; i < SLOTS; i++) entry[i] = row + (column + 1.0) * i / SLOTS;
}

/* Columns 0 and 2 are the two inputs as they are, and columns 1 and 3 the same rotated. */
static void a_matrix_sums_products_of_rotations(void **state) {
    (void)state;
    enum { STEPS = -9 };
    uint8_t seed[CKKS_SEED_BYTES];
    RotationKey key;
    CkksMatrix *matrix = NULL;
    const CkksMatrixSpec spec = {2, 2, 2, LEVEL, context->scale, ramp, NULL};
    ASSERT_OK(ckks_make_rotation_key(context, secret, STEPS, LEVEL, &key, &err), err);
    ASSERT_OK(ckks_matrix_create(context, &spec, 2, &matrix, &err), err);
    for (int i = 0; i < 2; i++) ckks_hoist(evaluator, encrypt_values(i, seed), &digits[i]);
    const CkksMatrixOperands operands = {scratch, (const RotationKey *[]){NULL, &key}, digits};
    ckks_matrix_apply(matrix, &operands, scratch + 2);
    ckks_rotate_extended(evaluator, &scratch[3], &key);
    for (int row = 0; row < 2; row++) {
        ckks_drop_special(evaluator, &scratch[2 + row]);
        ckks_rescale(evaluator, &scratch[2 + row]);
        for (int slot = 0; slot < SLOTS; slot++) {
            const int i = (slot + row * STEPS + SLOTS) % SLOTS;
            want[slot] = values[i] * (2 * row + 4.0 * i / SLOTS) +
                         values[(i + STEPS + SLOTS) % SLOTS] * (2 * row + 6.0 * i / SLOTS);
        }
        assert_true(worst_error(secret, &scratch[2 + row], want) < 2e-4);
    }
    ckks_matrix_free(matrix);
    rotation_key_free(&key);
}

static void packed_ciphertexts_come_back_and_bad_ones_do_not(void **state) {
    (void)state;
    uint8_t seed[CKKS_SEED_BYTES];
    const Ciphertext *original = encrypt_values(0, seed);
    Ciphertext *copy = &scratch[1];
    ciphertext_copy(context, copy, encrypt_values(2, (uint8_t[CKKS_SEED_BYTES]){0}), LEVEL);
    for (int seeded = 0; seeded < 2; seeded++) {
        Buffer bytes = {0};
        ckks_pack_ciphertext(context, original, seeded ? seed : NULL, &bytes);
        if (!seeded) assert_int_equal(bytes.size, ckks_ciphertext_bytes(context, LEVEL));
        ByteReader reader = {(uint8_t *)bytes.data, bytes.size};
        ASSERT_OK(ckks_unpack_ciphertext(context, &reader, copy, &err), err);
        for (int h = 0; h < 2; h++)
            assert_memory_equal(copy->half[h], original->half[h], (LEVEL + 1) * 2 * SLOTS * 8);
        reader = (ByteReader){(uint8_t *)bytes.data, bytes.size - 1};
        ASSERT_ERROR(ckks_unpack_ciphertext(context, &reader, copy, &err), err, "cut short");
        memset(bytes.data + 100, 0xFF, 16);
        reader = (ByteReader){(uint8_t *)bytes.data, bytes.size};
        ASSERT_ERROR(ckks_unpack_ciphertext(context, &reader, copy, &err), err, "below its prime");
        buffer_free(&bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_right_key_decrypts),
        cmocka_unit_test(squares_twice),
        cmocka_unit_test(hoisted_rotations_share_one_split),
        cmocka_unit_test(a_matrix_sums_products_of_rotations),
        cmocka_unit_test(packed_ciphertexts_come_back_and_bad_ones_do_not),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
