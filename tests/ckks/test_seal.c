/* Exchanges keys and ciphertexts with Microsoft SEAL (npm's node-seal), in SEAL 4.1's own format.
 */
#include <math.h>
#include <sodium.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/rng.h"
#include "ckks/encoder.h"
#include "ckks/evaluator.h"
#include "ckks/secret.h"
#include "tests/support/test.h"

enum { DEGREE = 16384, SLOTS = DEGREE / 2, TOP = 7, STEPS = 5, SCHEME_CKKS = 2 };
enum { HEADER_BYTES = 16, ID_BYTES = 32 };

static CkksContext *context;
static Buffer out;
static double values[SLOTS];
static Error err;

static void put_word(uint64_t word) { buffer_append(&out, &word, sizeof word); }

/* Every object, nested ones too, starts with a header that holds its size. */
static size_t begin_object(void) {
    static const uint8_t header[HEADER_BYTES] = {0x5E, 0xA1, HEADER_BYTES, 4, 1};
    buffer_append(&out, header, sizeof header);
    return out.size - sizeof header;
}

static void end_object(size_t start) {
    const uint64_t size = out.size - start;
    memcpy(out.data + start + 8, &size, sizeof size);
}

static void save(const char *name) {
    test_file(name, out.data, out.size);
    buffer_free(&out);
}

static void put_parameters_id(int primes) {
    uint64_t words[CKKS_MAX_PRIMES + 3] = {SCHEME_CKKS, DEGREE};
    for (int i = 0; i < primes; i++) words[2 + i] = context->primes[i].modulus.p;
    crypto_generichash(buffer_extend(&out, ID_BYTES), ID_BYTES, (uint8_t *)words,
                       (3 + primes) * sizeof *words, NULL, 0);
}

static void put_parameters(void) {
    const size_t start = begin_object();
    buffer_putc(&out, SCHEME_CKKS);
    put_word(DEGREE);
    put_word(TOP + 2);
    /* The last is the plain modulus, which CKKS leaves at 0. */
    for (int i = 0; i <= TOP + 2; i++) {
        const size_t modulus = begin_object();
        put_word(context->primes[i].modulus.p);
        end_object(modulus);
    }
    end_object(start);
}

static void put_array(const uint64_t *const *parts, int count, int primes, size_t stride,
                      const uint32_t *sources) {
    const size_t start = begin_object();
    put_word((uint64_t)count * primes * DEGREE);
    for (int part = 0; part < count; part++)
        for (int run = 0; run < primes; run++)
            for (size_t i = 0; i < DEGREE; i++)
                put_word(parts[part][run * stride + (sources ? sources[i] : i)]);
    end_object(start);
}

static void put_pair(const uint64_t *body, const uint64_t *mask, int primes, size_t stride,
                     double scale, const uint32_t *sources) {
    const size_t start = begin_object();
    put_parameters_id(primes);
    buffer_putc(&out, 1); /* Transformed. */
    put_word(2), put_word(DEGREE), put_word(primes);
    buffer_append(&out, &scale, sizeof scale);
    put_word(1); /* A correction factor, for another scheme. */
    put_array((const uint64_t *[]){body, mask}, 2, primes, stride, sources);
    end_object(start);
}

static void save_ciphertext(const char *name, const Ciphertext *c) {
    put_pair(c->half[0], c->half[1], c->level + 1, DEGREE, c->scale, NULL);
    save(name);
}

static void save_secret(const SecretKey *secret) {
    static uint8_t bytes[DEGREE];
    static uint64_t modulo_three[DEGREE];
    static uint64_t runs[(TOP + 2) * DEGREE];
    secret_key_export(context, secret, bytes);
    for (int i = 0; i < DEGREE; i++) modulo_three[i] = (bytes[i] + 2) % 3;
    for (int i = 0; i < TOP + 2; i++)
        context->primes[i].kernels->forward(&context->primes[i], runs + i * DEGREE, modulo_three,
                                            3);
    const size_t start = begin_object();
    put_parameters_id(TOP + 2);
    put_word(COUNT_OF(runs));
    buffer_append(&out, &(double){1}, sizeof(double));
    put_array((const uint64_t *[]){runs}, 1, TOP + 2, DEGREE, NULL);
    end_object(start);
    save("secret");
}

/* SEAL rotates before it switches, and we after, so its rotation key is ours, permuted. */
static void save_switching_key(const char *name, const CkksKey *key, size_t index,
                               const uint32_t *sources) {
    const size_t start = begin_object();
    put_parameters_id(TOP + 2);
    put_word(index + 1);
    for (size_t i = 0; i < index; i++) put_word(0);
    put_word(key->rows);
    for (int row = 0; row < key->rows; row++) {
        const size_t at = ckks_key_offset(context, key, row, 0);
        put_pair(key->bodies + at, key->masks + at, TOP + 2, ckks_padded_run(context), 1, sources);
    }
    end_object(start);
    save(name);
}

static void expect_values(const char *name, const SecretKey *secret, int level, int steps,
                          int power) {
    static Complex slots[SLOTS];
    static uint64_t halves[2][DEGREE];
    const size_t scale_at = HEADER_BYTES + ID_BYTES + 1 + 3 * 8,
                 data_at = scale_at + 16 + HEADER_BYTES + 8;
    const size_t half_bytes = (size_t)(level + 1) * DEGREE * 8;
    ASSERT_OK(file_read_all(test_path(name).text, 16 * MIB, &out, &err), err);
    assert_int_equal(out.size, data_at + 2 * half_bytes);
    Ciphertext base = {.half = {halves[0], halves[1]}};
    memcpy(&base.scale, out.data + scale_at, sizeof base.scale);
    for (int h = 0; h < 2; h++)
        memcpy(halves[h], out.data + data_at + h * half_bytes, sizeof halves[h]);
    buffer_free(&out);
    ASSERT_OK(ckks_decrypt(context, secret, &base, slots, &err), err);
    double worst = 0;
    for (int i = 0; i < SLOTS; i++)
        worst = fmax(worst, fabs(slots[i].re - pow(values[(i + steps) % SLOTS], power)));
    printf("# we decrypt %s to within %.1e\n", name, worst);
    assert_true(worst < 1e-4);
}

static void save_keys_and_ciphertexts(const SecretKey *secret) {
    CkksKey public_key, relinearization;
    RotationKey rotation;
    CkksEvaluator *evaluator = NULL;
    Ciphertext c;
    ASSERT_OK(ckks_make_public_key(context, secret, TOP, &public_key, &err), err);
    ASSERT_OK(ckks_make_relinearization_key(context, secret, TOP, &relinearization, &err), err);
    ASSERT_OK(ckks_make_rotation_key(context, secret, STEPS, TOP, &rotation, &err), err);
    ASSERT_OK(ckks_evaluator_create(context, TOP, 1, &evaluator, &err), err);
    ASSERT_OK(ciphertext_create(context, TOP, &c, &err), err);
    put_pair(public_key.bodies, public_key.masks, TOP + 2, ckks_padded_run(context), 1, NULL);
    save("public");
    save_switching_key("relin", &relinearization, 0, NULL);
    save_switching_key("galois", &rotation.key, ckks_galois_element(context, STEPS) / 2,
                       rotation.sources);

    ASSERT_OK(ckks_encrypt_public(context, &public_key, values, &c, &err), err);
    save_ciphertext("by-public", &c);
    ASSERT_OK(ckks_encrypt_secret(context, secret, values, (uint8_t[CKKS_SEED_BYTES]){0}, &c, &err),
              err);
    save_ciphertext("by-secret", &c);
    ckks_multiply(evaluator, &c, &c, &relinearization, &c);
    ckks_rescale(evaluator, &c);
    ckks_rotate(evaluator, &c, &rotation, &c);
    save_ciphertext("our-result", &c);

    ciphertext_free(&c);
    ckks_evaluator_free(evaluator);
    rotation_key_free(&rotation);
    ckks_key_free(&relinearization);
    ckks_key_free(&public_key);
}

static void seal_and_we_understand_each_other(void **state) {
    (void)state;
    if (!path_is_dir("tests/node_modules/node-seal"))
        SKIP_BECAUSE("node-seal is not installed; run scripts/dev/install-node-deps");
    CkksParameters parameters;
    SecretKey *secret = NULL;
    ASSERT_OK(ckks_parameters_parse("S14", &parameters, &err), err);
    ASSERT_OK(ckks_context_create(&parameters, &context, &err), err);
    ASSERT_OK(secret_key_generate(context, &secret, &err), err);
    Rng rng = rng_seeded(5, 0);
    for (int i = 0; i < SLOTS; i++) values[i] = 4 * rng_uniform(&rng) - 2;
    test_file("values", values, sizeof values);
    put_parameters();
    save("parameters");
    save_secret(secret);
    save_keys_and_ciphertexts(secret);

    Path folder = test_path("");
    pid_t child = 0;
    int status = -1;
    char *const command[] = {"node", "tests/ckks/seal_peer.mjs", folder.text, NULL};
    assert_int_equal(posix_spawnp(&child, "node", NULL, NULL, command, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);

    expect_values("their-encryption", secret, TOP, 0, 1);
    expect_values("their-result", secret, TOP - 1, STEPS, 2);
    secret_key_free(secret);
    ckks_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(seal_and_we_understand_each_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
