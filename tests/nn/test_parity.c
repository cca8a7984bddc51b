/* The CPU back ends against the portable kernels, on every op case. */
#include "base/cpu.h"
#include "tests/nn/support/builder.h"
#include "tests/nn/support/parity.h"
#include "tests/nn/support/random_case.h"

/* The sanitizers are slow. Two steps reach all the code that ten do, and the reference already
 * takes the portable kernels through them. */
#ifdef __SANITIZE_ADDRESS__
enum { STEPS = 2, FIRST_LEVEL = CPU_AVX2 };
#else
enum { STEPS = PARITY_STEPS, FIRST_LEVEL = CPU_PORTABLE };
#endif

/* The portable back end is among them, to check fusion and the reuse of buffers. */
static void check_every_level(ParityVariant variant, int threads) {
    Error err;
    ParityErrors worst = {0};
    Backend *backends[CPU_AVX512 + 1];
    const int count = (int)cpu_hardware_level() + 1;
    for (int level = 0; level < count; level++)
        backends[level] = new_backend(cpu_level_name((CpuLevel)level), threads);
    const ParityRun run = {backends + FIRST_LEVEL, count - FIRST_LEVEL, variant, STEPS};
    for (size_t i = 0; i < op_case_count; i++)
        ASSERT_OK(parity_check(&run, &op_cases[i], &worst, &err), err);
    for (int level = 0; level < count; level++) {
        ASSERT_OK(parity_check_initialization(backends[level], &err), err);
        backend_close(backends[level]);
    }
}

static void back_ends_agree_when_writing_gradients(void **state) {
    (void)state;
    check_every_level(PARITY_WRITE, 1);
}

/* Three threads divide few sizes evenly. */
static void back_ends_agree_when_accumulating_on_threads(void **state) {
    (void)state;
    check_every_level(PARITY_ACCUMULATE, 3);
}

static void fusion_and_reuse_suit_any_wiring(void **state) {
    (void)state;
    Error err;
    ParityErrors worst = {0};
    Backend *be = new_backend("portable", 1);
    for (uint64_t seed = 0; seed < 300; seed++) {
        const OpCase c = random_case(seed);
        if (parity_check(&(ParityRun){&be, 1, PARITY_ACCUMULATE, 2}, &c, &worst, &err) != OK)
            fail_msg("seed %d: %s", (int)seed, err.message);
    }
    backend_close(be);
}

static MatmulKernels sound_linear;

static void always_overwrites(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                              float *dbias) {
    sound_linear.backward(be, a, dy, (Grad){dx.data, false}, dweight, dbias);
}

static void always_accumulates(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                               float *dbias) {
    sound_linear.backward(be, a, dy, (Grad){dx.data, true}, dweight, dbias);
}

static void forgets_the_bias(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                             float *dbias) {
    dbias = NULL;
    sound_linear.backward(be, a, dy, dx, dweight, dbias);
}

static void planted_faults_are_caught(void **state) {
    (void)state;
    static const OpCase kinked = {"planted",
                                  3,
                                  {{OP_VARIABLE, .shape = {5, 1, 13}},
                                   {OP_LINEAR, .in = {1}, .channels = 7, .bias = true},
                                   {OP_ACTIVATION, .in = {2}, .activation = ACT_RELU}}};
    static const struct {
        MatmulKernels faulty;
        ParityVariant variant;
        const char *message;
    } faults[] = {
        {{.backward = always_overwrites}, PARITY_ACCUMULATE, "gradients: variable2.weight"},
        {{.backward = always_accumulates}, PARITY_WRITE, "optimiser steps"},
        {{.backward = forgets_the_bias}, PARITY_WRITE, "gradients: linear3.bias"},
    };
    Error err;
    ParityErrors worst = {0};
    Backend *be = new_backend("portable", 1);
    sound_linear = be->kernels.linear;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        be->kernels.linear.backward = faults[i].faulty.backward;
        ASSERT_ERROR(
            parity_check(&(ParityRun){&be, 1, faults[i].variant, STEPS}, &kinked, &worst, &err),
            err, faults[i].message);
    }
    backend_close(be);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(back_ends_agree_when_writing_gradients),
        cmocka_unit_test(back_ends_agree_when_accumulating_on_threads),
        cmocka_unit_test(fusion_and_reuse_suit_any_wiring),
        cmocka_unit_test(planted_faults_are_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
