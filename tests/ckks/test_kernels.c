#include <stdlib.h>

#include "base/cpu.h"
#include "base/rng.h"
#include "ckks/context.h"
#include "tests/support/test.h"

enum { MAX_DEGREE = 32768, TERMS = 300, KERNELS = 6 };
static uint64_t a[MAX_DEGREE], b[MAX_DEGREE], want[2][MAX_DEGREE], got[2][MAX_DEGREE];

static CkksContext *open_context(const char *name) {
    CkksParameters parameters;
    CkksContext *context = NULL;
    Error err;
    ASSERT_OK(ckks_parameters_parse(name, &parameters, &err), err);
    ASSERT_OK(ckks_context_create(&parameters, &context, &err), err);
    return context;
}

/* Pattern 0 is random; the others are the extremes that make sums grow fastest. */
static void fill(uint64_t *run, size_t count, uint64_t p, int pattern, Rng *rng) {
    const uint64_t extremes[] = {0, p - 1, p / 2, p / 2 + 1};
    for (size_t i = 0; i < count; i++) run[i] = pattern ? extremes[pattern] : rng_below(rng, p);
}

static void the_transform_multiplies_polynomials(void **state) {
    (void)state;
    CkksContext *context = open_context("4096:35+1x25+40");
    const CkksPrime *prime = &context->primes[0];
    const uint64_t p = prime->modulus.p;
    const size_t degree = context->degree;
    Rng rng = rng_seeded(1, 0);
    fill(a, degree, p, 0, &rng);
    fill(b, degree, p, 0, &rng);
    ckks_kernels_portable.forward(prime, got[0], a, p);
    ckks_kernels_portable.forward(prime, got[1], b, p);
    for (size_t i = 0; i < degree; i++) got[0][i] = (uint64_t)((Wide)got[0][i] * got[1][i] % p);
    ckks_kernels_portable.inverse(prime, got[0], got[0]);
    for (size_t k = 0; k < degree; k += 63) {
        Wide sum = 0; /* X^N is -1, so what wraps round changes sign. */
        for (size_t i = 0; i < degree; i++)
            sum += (Wide)a[i] * (i <= k ? b[k - i] : p - b[degree + k - i]);
        assert_int_equal(got[0][k], (uint64_t)(sum % p));
    }
    ckks_context_free(context);
}

static void run_kernel(const CkksKernels *kernels, int which, const CkksPrime *prime,
                       uint64_t from_p, uint64_t out[2][MAX_DEGREE]) {
    DotTerm terms[TERMS];
    for (int t = 0; t < TERMS; t++) terms[t] = (DotTerm){a + t, {b, a}};
    if (which == 0) kernels->forward(prime, out[0], a, from_p);
    if (which == 1) kernels->inverse(prime, out[0], a);
    if (which == 2) kernels->dot(prime, (uint64_t *[]){out[0], out[1]}, terms, TERMS, 64);
    if (which == 3) kernels->scale_difference(prime, out[0], a, b, prime->inverse_degree);
    if (which == 4) kernels->add(prime, out[0], a, b);
    if (which == 5)
        kernels->multiply_matrix(prime, (ResidueBundle *)out[0], a, (ResidueBundle *)b, 3,
                                 (int)prime->degree / 32);
}

static void compare_tables(const CkksKernels *kernels, const CkksPrime *prime, uint64_t other_p) {
    Rng rng = rng_seeded(2, prime->modulus.p);
    for (int pattern = 0; pattern < 4; pattern++) {
        for (int which = 0; which < KERNELS; which++) {
            fill(a, prime->degree, which == 0 ? other_p : prime->modulus.p, pattern, &rng);
            fill(b, prime->degree, prime->modulus.p, which == 5 ? pattern : pattern / 2, &rng);
            run_kernel(&ckks_kernels_portable, which, prime, other_p, want);
            run_kernel(kernels, which, prime, other_p, got);
            if (memcmp(want[0], got[0], prime->degree * 8) != 0 ||
                (which == 2 && memcmp(want[1], got[1], 512) != 0))
                fail_msg("kernel %d, pattern %d, N=%zu, %d bits", which, pattern, prime->degree,
                         prime->modulus.bits);
        }
    }
}

static void vector_kernels_give_the_same_bits(void **state) {
    (void)state;
    if (cpu_hardware_level() == CPU_PORTABLE) SKIP_BECAUSE("this processor has no AVX2");
#ifdef __x86_64__
    static const char *const sets[] = {"4096:35+1x25+46", "S13", "S14", "32768:46+1x40+55"};
    for (size_t s = 0; s < COUNT_OF(sets); s++) {
        CkksContext *context = open_context(sets[s]);
        const int chosen[] = {0, 1, context->top_level + 1};
        for (int i = 0; i < 3; i++) {
            const CkksPrime *prime = &context->primes[chosen[i]];
            const uint64_t other_p = context->primes[chosen[(i + 1) % 3]].modulus.p;
            if (prime->modulus.bits > CKKS_VECTOR_MAX_BITS) continue;
            compare_tables(&ckks_kernels_avx2, prime, other_p);
            if (cpu_hardware_level() == CPU_AVX512)
                compare_tables(&ckks_kernels_avx512, prime, other_p);
        }
        ckks_context_free(context);
    }
#endif
}

static void weak_and_unworkable_sets_are_refused(void **state) {
    (void)state;
    static const struct {
        const char *text, *want;
    } cases[] = {
        {"2048:60", "N=2048 with a 60-bit modulus is under 128 bits"},
        {"16384:44+11x31+46", "allows 430 bits at most"},
        {"8192:38+5x27+42", "allows 214 bits at most"},
        {"10000:38+1x27+40", "power of two"},
        {"16384:44+0x33+46", "0 levels"},
        {"16384:44+2x33+61", "prime sizes"},
        {"16384:44+2x33+46+", "of the form"},
    };
    CkksParameters parameters;
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_ERROR(ckks_parameters_parse(cases[i].text, &parameters, &err), err, cases[i].want);
    static const char *const named[] = {"S13", "S14", "S14D", "S15"};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        ASSERT_OK(ckks_parameters_parse(named[i], &parameters, &err), err);
        assert_int_equal(ckks_resists_quantum(&parameters), strcmp(named[i], "S14") == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_transform_multiplies_polynomials),
        cmocka_unit_test(vector_kernels_give_the_same_bits),
        cmocka_unit_test(weak_and_unworkable_sets_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
