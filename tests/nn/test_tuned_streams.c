/* The tuned kernels other than matmuls, at sizes large enough that threads share them, and on the
 * values that fast arithmetic gets wrong. */
#include <float.h>

#include "base/cpu.h"
#include "tests/nn/support/parity.h"
#include "tests/support/test.h"

enum { THREADS = 3 };

typedef struct {
    Backend *all[CPU_AVX512];
    int count;
} Tuned;

static int open_tuned(void **state) {
    static Tuned tuned;
    Error err;
    for (CpuLevel level = CPU_AVX2; level <= cpu_hardware_level(); level++) {
        const BackendOptions options = {cpu_level_name(level), THREADS};
        if (backend_open(&options, &tuned.all[tuned.count++], &err) != OK) return -1;
    }
    *state = &tuned;
    return 0;
}

static int close_tuned(void **state) {
    const Tuned *tuned = *state;
    for (int i = 0; i < tuned->count; i++) backend_close(tuned->all[i]);
    return 0;
}

static const Tuned *tuned_or_skip(void **state) {
    const Tuned *tuned = *state;
    if (tuned->count == 0) SKIP_BECAUSE("this processor has no AVX2");
    return tuned;
}

/* clang-format off */
static const OpCase shared_cases[] = {
    {"batchnorm, folded rows", 163, {{OP_VARIABLE, .shape = {65, 1, 3}}, {OP_BATCHNORM, .in = {1}}}},
    {"batchnorm, ragged lines", 61, {{OP_VARIABLE, .shape = {3, 1, 261}}, {OP_BATCHNORM, .in = {1}}}},
    {"batchnorm, too wide", 5, {{OP_VARIABLE, .shape = {1, 1, 2100}}, {OP_BATCHNORM, .in = {1}}}},
    {"layernorm and gelu", 7, {{OP_VARIABLE, .shape = {65, 1, 100}}, {OP_LAYERNORM, .in = {1}},
                               {OP_ACTIVATION, .in = {2}, .activation = ACT_GELU}}},
    {"layernorm, too wide", 2, {{OP_VARIABLE, .shape = {1, 1, 4100}}, {OP_LAYERNORM, .in = {1}}}},
    {"polynomial and dropout", 11, {{OP_VARIABLE, .shape = {43, 1, 99}}, {OP_POLYNOMIAL, .in = {1}},
                                    {OP_DROPOUT, .in = {2}, .rate = 0.2f}}},
    {"gelu with dropout", 11, {{OP_VARIABLE, .shape = {43, 1, 99}},
                               {OP_ACTIVATION, .in = {1}, .activation = ACT_GELU},
                               {OP_DROPOUT, .in = {2}, .rate = 0.2f}}},
    {"gate", 25, {{OP_VARIABLE, .shape = {8, 8, 40}}, {OP_POOL, .in = {1}},
                  {OP_MULTIPLY, .in = {1, 2}}}},
    {"attention, a sample split", 5, {{OP_VARIABLE, .shape = {50, 1, 180}},
                                      {OP_ATTENTION, .in = {1}, .heads = 3, .bias = true}}},
    {"sparse layer", 70, {{OP_INPUT, .type = TYPE_I16, .shape = {2, 1, 32}},
                          {OP_EMBEDDING, .in = {1}, .vocabulary = 200, .channels = 210, .bias = true}}},
    {"scores", 40, {{OP_VARIABLE, .shape = {8, 8, 36}}, {OP_INPUT, .type = TYPE_I16, .shape = {99, 1, 3}},
                    {OP_SCORES, .in = {1, 2}, .pair_width = 16}, {OP_INPUT, .type = TYPE_I16, .shape = {1, 1, 1}},
                    {OP_CROSS_ENTROPY, .in = {3, 4}}}},
};
/* clang-format on */

static void teams_agree_with_portable(void **state) {
    const Tuned *tuned = tuned_or_skip(state);
    const ParityRun run = {tuned->all, tuned->count, PARITY_WRITE, 1};
    Error err;
    ParityErrors worst = {0};
    for (size_t i = 0; i < COUNT_OF(shared_cases); i++)
        ASSERT_OK(parity_check(&run, &shared_cases[i], &worst, &err), err);
}

static Tensor vector_of(float *data, int count) { return (Tensor){data, TYPE_F32, 1, 1, 1, count}; }

static void check_value(const Backend *be, Activation kind, float x, float got, float want) {
    if (isnan(want) ? isnan(got) : fabsf(got - want) <= 5e-7f * fmaxf(1, fabsf(want))) return;
    fail_msg("%s: activation %d at %g gives %.9g, not %.9g", be->name, kind, x, got, want);
}

static void activations_match_their_formulas_everywhere(void **state) {
    const Tuned *tuned = tuned_or_skip(state);
    enum { COUNT = 4001 };
    static float x[COUNT] = {NAN, 1e-20f, -1e-6f, 87.5f, -87.5f, 200, -200, 1e12f, -1e12f};
    static float y[COUNT], ones[COUNT], dx[COUNT];
    for (int i = 0; i < COUNT; i++) {
        if (x[i] == 0) x[i] = (float)(i - 2000) / 128;
        ones[i] = 1;
    }
    for (int b = 0; b < tuned->count; b++) {
        Backend *be = tuned->all[b];
        for (Activation kind = ACT_RELU; kind < ACT_COUNT; kind++) {
            const ActivationArgs args = {vector_of(x, COUNT), vector_of(y, COUNT), kind};
            be->kernels.activation(be, &args);
            be->kernels.activation_backward(be, &args, ones, (Grad){dx, false}, NULL);
            for (int i = 0; i < COUNT; i++) {
                const float saved = activation_needs_input(kind) ? x[i] : y[i];
                check_value(be, kind, x[i], y[i], activation_apply(kind, x[i]));
                check_value(be, kind, x[i], dx[i], activation_slope(kind, saved));
            }
        }
    }
}

static void batchnorm_keeps_a_small_variance_beside_a_large_mean(void **state) {
    const Tuned *tuned = tuned_or_skip(state);
    enum { ROWS = 60000 };
    static float x[ROWS], y[ROWS];
    for (int i = 0; i < ROWS; i++) x[i] = i % 2 ? 4096.25f : 4095.75f;
    for (int b = 0; b < tuned->count; b++) {
        float gamma = 1, beta = 0, running[2] = {0}, mean, rstd;
        const BatchNormArgs args = {.x = {x, TYPE_F32, ROWS, 1, 1, 1},
                                    .y = {y, TYPE_F32, ROWS, 1, 1, 1},
                                    .gamma = &gamma,
                                    .beta = &beta,
                                    .running_mean = &running[0],
                                    .running_variance = &running[1],
                                    .mean = &mean,
                                    .rstd = &rstd,
                                    .batch_statistics = true};
        tuned->all[b]->kernels.batchnorm(tuned->all[b], &args);
        assert_true(fabsf(mean - 4096) < 1e-3f && fabsf(rstd - 4) < 1e-4f);
        assert_true(fabsf(y[ROWS - 1] - 1) < 1e-4f);
    }
}

static void denormals_are_flushed_inside_kernels_only(void **state) {
    const Tuned *tuned = tuned_or_skip(state);
    for (int b = 0; b < tuned->count; b++) {
        float x = 1e-20f, y = 1;
        const ActivationArgs args = {vector_of(&x, 1), vector_of(&y, 1), ACT_SQUARE};
        tuned->all[b]->kernels.activation(tuned->all[b], &args);
        const volatile float smallest_normal = FLT_MIN;
        assert_true(smallest_normal / 4 > 0);
        assert_true(y == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teams_agree_with_portable),
        cmocka_unit_test(activations_match_their_formulas_everywhere),
        cmocka_unit_test(batchnorm_keeps_a_small_variance_beside_a_large_mean),
        cmocka_unit_test(denormals_are_flushed_inside_kernels_only),
    };
    return cmocka_run_group_tests(tests, open_tuned, close_tuned);
}
