/* The samplers cannot be seeded, so each bound here fails by chance less than once in 10^9 runs. */
#include <math.h>
#include <sodium.h>

#include "ckks/sample.h"
#include "tests/support/test.h"

enum { DRAWS = 1 << 19, MAX_BINS = 32 };
static int64_t draws[DRAWS], other[DRAWS];

/* Pearson's statistic for values in [0, bins) after adding `offset`; the tails are pooled. */
static void assert_fits(const double *probabilities, int bins, int64_t offset) {
    double counts[MAX_BINS] = {0}, statistic = 0;
    for (int i = 0; i < DRAWS; i++) counts[CLAMP(draws[i] + offset, 0, bins - 1)]++;
    for (int i = 0; i < bins; i++)
        statistic += pow(counts[i] - DRAWS * probabilities[i], 2) / (DRAWS * probabilities[i]);
    if (statistic > 45 + 2.5 * bins) fail_msg("chi-squared is %g over %d bins", statistic, bins);
}

/* Neighbours, and the same places in a second call, must be unrelated. */
static void assert_independent(void (*sample)(int64_t *, size_t), double variance) {
    sample(other, DRAWS);
    double neighbours = 0, calls = 0;
    for (int i = 1; i < DRAWS; i++) {
        neighbours += (double)(draws[i] * draws[i - 1]);
        calls += (double)(draws[i] * other[i]);
    }
    assert_true(fmax(fabs(neighbours), fabs(calls)) < 6.5 * variance * sqrt(DRAWS));
}

static void secrets_are_uniform_ternary(void **state) {
    (void)state;
    ckks_sample_ternary(draws, DRAWS);
    for (int i = 0; i < DRAWS; i++) assert_true(draws[i] >= -1 && draws[i] <= 1);
    assert_fits((double[]){1.0 / 3, 1.0 / 3, 1.0 / 3}, 3, 1);
    assert_independent(ckks_sample_ternary, 2.0 / 3);
}

static void errors_are_binomial_with_deviation_over_3_2(void **state) {
    (void)state;
    enum { REACH = 11 };
    double probabilities[2 * REACH + 1] = {0}, ways = 1, squares = 0;
    for (int heads = 0; heads <= 42; ways = ways * (42 - heads) / (heads + 1), heads++)
        probabilities[CLAMP(heads - 21, -REACH, REACH) + REACH] += ldexp(ways, -42);
    ckks_sample_error(draws, DRAWS);
    assert_fits(probabilities, 2 * REACH + 1, REACH);
    for (int i = 0; i < DRAWS; i++) squares += (double)(draws[i] * draws[i]);
    assert_true(sqrt(squares / DRAWS) > 3.2);
    assert_independent(ckks_sample_error, 10.5);
}

static void masks_are_uniform_and_differ_by_stream(void **state) {
    (void)state;
    /* Far from a power of two, so that reducing instead of rejecting would show. */
    const Modulus modulus = modulus_create(3221225473u);
    uint8_t seed[CKKS_SEED_BYTES];
    ckks_sample_seed(seed);
    ckks_expand_seed(seed, 0, &modulus, (uint64_t *)draws, DRAWS);
    ckks_expand_seed(seed, 1, &modulus, (uint64_t *)other, DRAWS);
    int repeats = 0;
    double probabilities[MAX_BINS];
    for (int i = 0; i < MAX_BINS; i++) probabilities[i] = 1.0 / MAX_BINS;
    for (int i = 0; i < DRAWS; i++) {
        assert_true((uint64_t)draws[i] < modulus.p);
        repeats += draws[i] == other[i] || other[i] == other[(i + 1) % DRAWS];
        draws[i] = draws[i] * MAX_BINS / (int64_t)modulus.p;
    }
    assert_true(repeats < 4);
    assert_fits(probabilities, MAX_BINS, 0);
}

int main(void) {
    if (sodium_init() < 0) return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_uniform_ternary),
        cmocka_unit_test(errors_are_binomial_with_deviation_over_3_2),
        cmocka_unit_test(masks_are_uniform_and_differ_by_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
