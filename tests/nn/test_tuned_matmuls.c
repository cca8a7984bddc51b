/* The tuned matmuls against the portable ones, at sizes that cross the edges of their blocks. One
 * pass each way, as whole trials at these sizes would be slow. */
#include <stdlib.h>

#include "base/cpu.h"
#include "base/rng.h"
#include "nn/backend.h"
#include "tests/support/test.h"

typedef struct {
    const char *why;
    int n, side, in, out, kernel, stride;
    bool planes; /* Most boards are like a net's inputs. */
} Case;

static const Case cases[] = {
    {"cached filters, short last block", 14, 8, 32, 48, 3, 1},
    {"streamed filters, short last block", 19, 8, 67, 66, 3, 1},
    {"padded spectrum rows", 2, 8, 130, 20, 3, 1},
    {"one board", 1, 8, 17, 9, 3, 1},
    {"narrow, short last group", 70, 8, 6, 5, 3, 1},
    {"several chunks of patches", 30, 13, 3, 10, 3, 2},
    {"patches with many weights", 5, 4, 70, 130, 3, 1},
    {"blocks of depth and of columns", 260, 1, 530, 200, 1, 1},
    {"blocks of depth going back", 7, 1, 400, 520, 1, 1},
    {"many rows, few weights", 45, 8, 21, 50, 1, 1},
    {"one output", 900, 1, 256, 1, 1, 1},
    {"sparse boards among full ones", 11, 8, 37, 70, 3, 1, true},
};

/* Each array has exactly its size, so that the sanitizer sees any overrun. */
static float *allocate(size_t count) {
    void *memory = NULL;
    assert_int_equal(posix_memalign(&memory, 256, count * sizeof(float)), 0);
    return memory;
}

static float *random_floats(size_t count, uint64_t stream) {
    Rng rng = rng_seeded(1, stream);
    float *values = allocate(count);
    for (size_t i = 0; i < count; i++) values[i] = (float)rng_uniform(&rng) - 0.5f;
    return values;
}

/* Leaves a few squares of each plane, or makes them all alike. Every fourth board stays full. */
static void thin_out(float *x, const Case *c) {
    Rng rng = rng_seeded(1, 9);
    for (int board = 0; board < c->n; board++, x += 64 * c->in) {
        for (int i = 0; board % 4 != 1 && i < 64 * c->in; i++) {
            if (i % c->in % 5 == 0)
                x[i] = x[i % c->in];
            else if (rng_uniform(&rng) > 0.04)
                x[i] = 0;
        }
    }
}

static float *nans(size_t count) { return memset(allocate(count), 0xFF, count * sizeof(float)); }

enum { Y, DX, DWEIGHT, DBIAS, RESULTS };
static const char *const result_names[RESULTS] = {"y", "dx", "dweight", "dbias"};

typedef struct {
    float *values[RESULTS];
    size_t counts[RESULTS];
} Results;

static void results_free(Results *r) {
    for (int i = 0; i < RESULTS; i++) free(r->values[i]);
}

static MatmulArgs shapes_of(const Case *c, bool training) {
    const int side = (c->side - 1) / c->stride + 1;
    return (MatmulArgs){.x = {NULL, TYPE_F32, c->n, c->side, c->side, c->in},
                        .y = {NULL, TYPE_F32, c->n, side, side, c->out},
                        .kernel = c->kernel,
                        .stride = c->stride,
                        .padding = c->kernel / 2,
                        .workspace = {.max_batch = c->n, .training = training}};
}

static Results run(const Case *c, CpuLevel level, int threads, bool training) {
    Error err;
    Backend *be;
    ASSERT_OK(backend_open(&(BackendOptions){cpu_level_name(level), threads}, &be, &err), err);
    const MatmulKernels *kernels = c->kernel == 1 ? &be->kernels.linear : &be->kernels.conv;
    MatmulArgs a = shapes_of(c, training);
    const size_t weights = (size_t)c->out * c->kernel * c->kernel * c->in;
    Results r = {.counts = {tensor_count(a.y), tensor_count(a.x), weights, (size_t)c->out}};
    r.values[Y] = a.y.data = nans(r.counts[Y]);
    for (int i = DX; i < RESULTS; i++) r.values[i] = random_floats(r.counts[i], (uint64_t)i);
    const WorkspaceSize size = kernels->needs ? kernels->needs(be, &a) : (WorkspaceSize){0};
    float *dy = random_floats(r.counts[Y], 4);
    const void *inputs[] = {
        dy,
        a.x.data = random_floats(r.counts[DX], 5),
        a.weight_cast = a.weight = random_floats(weights, 6),
        a.bias = random_floats(r.counts[DBIAS], 7),
        a.epilogue.residual = random_floats(r.counts[Y], 8),
        a.workspace.state = nans(size.state_bytes / sizeof(float)),
        a.workspace.scratch = nans(size.scratch_bytes / sizeof(float)),
    };
    if (c->planes) thin_out(a.x.data, c);
    if (kernels->prepare) kernels->prepare(be, &a);
    kernels->forward(be, &a);
    if (training)
        kernels->backward(be, &a, dy, (Grad){r.values[DX], true}, r.values[DWEIGHT],
                          r.values[DBIAS]);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) free((void *)inputs[i]);
    backend_close(be);
    return r;
}

/* Every element by itself, so that one wrong edge cannot hide in an average. */
static void check_close(const Case *c, const char *device, const Results *got,
                        const Results *want) {
    for (int r = 0; r < RESULTS; r++) {
        float largest = 0;
        for (size_t i = 0; i < want->counts[r]; i++)
            largest = fmaxf(largest, fabsf(want->values[r][i]));
        for (size_t i = 0; i < want->counts[r]; i++)
            if (!(fabsf(got->values[r][i] - want->values[r][i]) <= 1e-5f * largest))
                fail_msg("%s on %s: %s[%zu] is %g, not %g", c->why, device, result_names[r], i,
                         got->values[r][i], want->values[r][i]);
    }
}

static void check_level(const Case *c, CpuLevel level, const Results *want) {
    Results alone = run(c, level, 1, true), team = run(c, level, 3, true);
    Results inferred = run(c, level, 2, false);
    check_close(c, cpu_level_name(level), &alone, want);
    check_close(c, cpu_level_name(level), &team, want);
    check_close(c, cpu_level_name(level), &inferred,
                &(Results){{want->values[Y]}, {want->counts[Y]}});
    const size_t bytes = want->counts[Y] * sizeof(float);
    /* Only inference has the sparse method, which rounds differently. */
    Results same = c->planes ? run(c, level, 1, false) : (Results){0};
    if (memcmp(alone.values[Y], team.values[Y], bytes) != 0 ||
        memcmp((c->planes ? same : alone).values[Y], inferred.values[Y], bytes) != 0)
        fail_msg("%s on %s: y depends on the threads", c->why, cpu_level_name(level));
    if (c->planes) assert_memory_not_equal(alone.values[Y], inferred.values[Y], bytes);
    results_free(&same);
    results_free(&alone);
    results_free(&team);
    results_free(&inferred);
}

static void agree_with_portable_on_any_number_of_threads(void **state) {
    (void)state;
    if (cpu_hardware_level() == CPU_PORTABLE) SKIP_BECAUSE("this processor has no AVX2");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Results want = run(&cases[i], CPU_PORTABLE, 1, true);
        for (CpuLevel level = CPU_AVX2; level <= cpu_hardware_level(); level++)
            check_level(&cases[i], level, &want);
        results_free(&want);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agree_with_portable_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
