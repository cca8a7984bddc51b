/* The CUDA back end as a device: opening, memory, limits, and sums between two processes. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/nn/support/builder.h"
#include "tests/nn/support/fixture.h"
#include "tests/nn/support/parity.h"
#include "tests/nn/support/random_case.h"
#include "tests/support/test.h"

static int reset_settings(void **state) {
    (void)state;
    static const char *const names[] = {"PLYKILN_STANDIN_ARCH", "PLYKILN_STANDIN_DEVICES",
                                        "PLYKILN_STANDIN_MEMORY_MIB", "PLYKILN_STANDIN_BUILT_FOR"};
    for (size_t i = 0; i < COUNT_OF(names); i++) unsetenv(names[i]);
    return setenv("PLYKILN_CUDA_LIBRARY", CUDA_HOST_LIBRARY, 1);
}

static Backend *open_gpu(int gpu) {
    Error err;
    Backend *be;
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cuda", .gpu = gpu}, &be, &err), err);
    return be;
}

static void precision_follows_the_card_and_the_build(void **state) {
    (void)state;
    static const struct {
        const char *architecture, *built_for;
        Precision asked;
        ElementType type;
        const char *refusal;
    } cases[] = {
        {"90", "90", PRECISION_AUTO, TYPE_BF16},
        {"86", "80", PRECISION_AUTO, TYPE_BF16},
        {"90", "90", PRECISION_FP32, TYPE_F32},
        {"75", "75", PRECISION_AUTO, TYPE_F32},
        {"90", "75", PRECISION_AUTO, TYPE_F32},
        {"75", "75", PRECISION_BF16, .refusal = "bf16 needs sm_80"},
        {"90", "75", PRECISION_BF16, .refusal = "has no bf16; run make CUDA_ARCHS=90"},
        {"86", "90", PRECISION_AUTO, .refusal = "is available); run make CUDA_ARCHS=86"},
        {"61", "75", PRECISION_AUTO, .refusal = "the oldest GPU supported is sm_75"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("PLYKILN_STANDIN_ARCH", cases[i].architecture, 1);
        setenv("PLYKILN_STANDIN_BUILT_FOR", cases[i].built_for, 1);
        const BackendOptions options = {.device = "cuda", .precision = cases[i].asked};
        Error err;
        Backend *be;
        if (cases[i].refusal) {
            ASSERT_ERROR(backend_open(&options, &be, &err), err, cases[i].refusal);
            continue;
        }
        ASSERT_OK(backend_open(&options, &be, &err), err);
        assert_int_equal(be->activation_type, cases[i].type);
        backend_close(be);
    }
}

static void auto_falls_back_to_the_cpu(void **state) {
    (void)state;
    setenv("PLYKILN_STANDIN_DEVICES", "0", 1);
    Error err;
    Backend *be;
    ASSERT_ERROR(backend_open(&(BackendOptions){.device = "cuda"}, &be, &err), err,
                 "no CUDA-capable device");
    ASSERT_OK(backend_open(&(BackendOptions){.device = "auto"}, &be, &err), err);
    assert_true(be->host_memory);
    backend_close(be);
}

static void a_full_card_is_an_answer_and_no_fault(void **state) {
    (void)state;
    Error err;
    Backend *be;
    setenv("PLYKILN_STANDIN_MEMORY_MIB", "8", 1);
    ASSERT_ERROR(backend_open(&(BackendOptions){.device = "cuda"}, &be, &err), err,
                 "out of memory");
    setenv("PLYKILN_STANDIN_MEMORY_MIB", "52", 1);
    be = open_gpu(0);
    assert_null(be->device.allocate(be, be->device.available_bytes(be) + 1));
    ASSERT_OK(be->device.sync(be, &err), err);
    backend_close(be);
}

/* Long enough to go round the pinned ring, whose slots must not be reused too soon. */
static void long_uploads_arrive_whole(void **state) {
    (void)state;
    const size_t count = 5 * MIB + 3, bytes = count * sizeof(float);
    float *values = floats_allocate(count);
    Backend *be = open_gpu(0);
    void *device = be->device.allocate(be, bytes);
    for (size_t i = 0; i < count; i++) values[i] = (float)i;
    be->device.upload(be, device, values, bytes);
    memset(values, 0, bytes);
    be->device.download(be, values, device, bytes);
    for (size_t i = 0; i < count; i++)
        if (values[i] != (float)i) fail_msg("element %zu is %g", i, values[i]);
    be->device.release(be, device);
    backend_close(be);
    free(values);
}

/* Lists of every length, and an input that ends within a pack, in enough parcels to go round the
 * slots, which must not be reused too soon. */
static void batches_arrive_whole(void **state) {
    (void)state;
    enum { SAMPLES = 4203, LONGEST = 1000, INPUTS = 3 };
    InputUpload inputs[INPUTS] = {{.sample_bytes = LONGEST * sizeof(int16_t), .type = TYPE_I16},
                                  {.sample_bytes = 3 * sizeof(int16_t), .type = TYPE_I16},
                                  {.sample_bytes = LONGEST * sizeof(int16_t), .type = TYPE_F32}};
    Backend *be = open_gpu(0);
    int16_t *sent[INPUTS], *arrived = malloc((size_t)SAMPLES * LONGEST * sizeof(int16_t));
    for (int i = 0; i < INPUTS; i++) {
        inputs[i].host = sent[i] = malloc(SAMPLES * inputs[i].sample_bytes);
        inputs[i].device = be->device.allocate(be, SAMPLES * inputs[i].sample_bytes);
        const size_t width = inputs[i].sample_bytes / sizeof(int16_t);
        const int padding = inputs[i].type == TYPE_I16 ? -1 : 0;
        for (size_t k = 0; k < SAMPLES * width; k++)
            sent[i][k] =
                (int16_t)(k % width < k / width % (width + 1) ? (int)(k % 97) - 1 : padding);
    }
    assert_true(be->device.upload_inputs(be, inputs, INPUTS, SAMPLES));
    for (int i = 0; i < INPUTS; i++) {
        be->device.download(be, arrived, inputs[i].device, SAMPLES * inputs[i].sample_bytes);
        assert_int_equal(memcmp(arrived, sent[i], SAMPLES * inputs[i].sample_bytes), 0);
        be->device.release(be, inputs[i].device);
        free(sent[i]);
    }
    free(arrived);
    backend_close(be);
}

/* bf16 would round this value by 0.005, and its tanh to 1, where it has no slope. */
static void a_value_and_its_tanh_stay_in_fp32(void **state) {
    (void)state;
    static float weights[3 * WEIGHT_BLOCK];
    const float value = 3.505f;
    Graph *graph = new_graph();
    const NodeId x = add_node(graph, (NodeSpec){OP_PARAMETER, "x", .shape = {1, 1, 8}});
    const NodeId y = add_node(graph, (NodeSpec){OP_LINEAR, "y", {x}, .channels = 1});
    const NodeId squashed =
        add_node(graph, (NodeSpec){OP_ACTIVATION, "tanh", {y}, .activation = ACT_TANH});
    const NodeId target = add_node(graph, (NodeSpec){OP_INPUT, "target", .shape = {1, 1, 1}});
    add_node(graph, (NodeSpec){OP_SQUARED_ERROR, "loss", {squashed, target}});
    graph_mark_output(graph, y);
    const size_t weight = graph_param(graph, 2)->offset;
    weights[graph_param(graph, 1)->offset] = 1;
    weights[weight] = value;

    Error err;
    Batch *batch;
    float result;
    Backend *be = open_gpu(0);
    Network *net = new_network(be, graph, NETWORK_TRAIN, 1);
    ASSERT_OK(batch_create(graph, 1, &batch, &err), err);
    network_set_weights(net, weights);
    network_backprop(net, batch, 1, (Noise){0}, false);
    ASSERT_OK(network_read(net, y, &result, &err), err);
    ASSERT_OK(network_get_gradients(net, weights, &err), err);
    assert_int_equal(be->activation_type, TYPE_BF16);
    assert_true(result == value);
    assert_float_equal(weights[weight], 2 * tanhf(value) / powf(coshf(value), 2), 1e-6);
    network_free(net);
    backend_close(be);
    batch_free(batch);
    graph_free(graph);
}

static void clear_range(void *context, float *gradients, size_t count) {
    Backend *be = context;
    be->device.clear(be, gradients, count * sizeof *gradients);
}

/* Here one step may find another's gradients. Whatever is added too late is left over. */
static void shared_work_announces_no_gradient_too_soon(void **state) {
    (void)state;
    Error err;
    Backend *be = open_gpu(0);
    for (const OpCase *c = op_cases; c < op_cases + op_case_count; c++) {
        Fixture f;
        ASSERT_OK(fixture_build(c, 1, false, &f, &err), err);
        Network *net = new_network(be, f.graph, NETWORK_TRAIN, f.n);
        network_set_gradient_hook(net, &(GradientHook){clear_range, NULL, be, 0});
        network_set_weights(net, f.weights);
        network_backprop(net, f.batch, f.n, (Noise){0}, true);
        ASSERT_OK(network_get_gradients(net, f.weights, &err), err);
        for (size_t i = 0; i < graph_weight_count(f.graph); i++)
            if (f.weights[i] != 0) fail_msg("%s: gradient %zu came late", c->name, i);
        network_free(net);
        fixture_free(&f);
    }
    backend_close(be);
}

static void too_many_tokens_are_refused(void **state) {
    (void)state;
    static const OpCase long_attention = {
        "81 tokens",
        1,
        {{OP_VARIABLE, .shape = {81, 1, 24}}, {OP_ATTENTION, .in = {1}, .heads = 1}}};
    Error err;
    Backend *be = open_gpu(0);
    const ParityRun run = {&be, 1, PARITY_WRITE, 1};
    ASSERT_ERROR(parity_check(&run, &long_attention, &(ParityErrors){0}, &err), err,
                 "at most 80 tokens, not 81");
    backend_close(be);
}

static void randomly_wired_graphs_agree(void **state) {
    (void)state;
    setenv("PLYKILN_STANDIN_ARCH", "75", 1);
    Error err;
    Backend *be = open_gpu(0);
    for (int64_t seed = 1; seed <= 30; seed++) {
        const OpCase c = random_case((uint64_t)seed);
        const ParityRun run = {&be, 1, (ParityVariant)(seed % PARITY_VARIANTS), 1};
        if (parity_check(&run, &c, &(ParityErrors){0}, &err) != OK)
            fail_msg("seed %d: %s", (int)seed, err.message);
    }
    backend_close(be);
}

typedef struct {
    Backend *other;
    pthread_t closer;
    int runs;
} Closing;

static void *close_backend(void *be) {
    backend_close(be);
    return NULL;
}

/* The second run is the capture. A sound close shows no sign of waiting for it, so there is no
 * event to wait for; the pause only gives a faulty one the time to do its harm. */
static void close_other_when_captured(void *context) {
    Closing *closing = context;
    if (++closing->runs != 2) return;
    assert_int_equal(pthread_create(&closing->closer, NULL, close_backend, closing->other), 0);
    clock_sleep_s(0.2);
}

static void closing_spares_another_threads_capture(void **state) {
    (void)state;
    Error err;
    Backend *be = open_gpu(0);
    Closing closing = {open_gpu(0)};
    Recording *recording = NULL;
    for (int run = 0; run < 2; run++)
        be->device.run(be, &recording, close_other_when_captured, &closing);
    pthread_join(closing.closer, NULL);
    ASSERT_OK(be->device.sync(be, &err), err);
    be->device.forget(be, recording);
    backend_close(be);
}

enum { SUM_COUNT = 1000, SUM_ROUNDS = 4 };

typedef struct {
    Backend *be;
    float *input, *sums, *output;
    Recording *recording;
    int body_runs;
} Exchange;

static void copy_floats(Backend *be, float *dst, const float *src, size_t count) {
    be->kernels.copy(be, &(CopyArgs){dst, src, TYPE_F32, TYPE_F32, 1, count});
}

/* Like a backward pass: each half is summed as soon as it is made, and the whole is then read. */
static void exchange_body(void *context) {
    Exchange *e = context;
    e->body_runs++;
    for (int half = 0; half < 2; half++) {
        const size_t first = half ? 0 : SUM_COUNT / 2;
        copy_floats(e->be, e->sums + first, e->input + first, SUM_COUNT / 2);
        e->be->collectives->sum_start(e->be, e->sums + first, SUM_COUNT / 2);
    }
    e->be->collectives->sum_finish(e->be);
    e->be->collectives->sum_finish(e->be); /* With nothing to wait for. */
    copy_floats(e->be, e->output, e->sums, SUM_COUNT);
}

static Status exchange_round(Exchange *e, int rank, int round, Error *err) {
    float values[SUM_COUNT];
    for (int i = 0; i < SUM_COUNT; i++) values[i] = (float)((rank + 1) * (i + round));
    e->be->device.upload(e->be, e->input, values, sizeof values);
    e->be->device.run(e->be, &e->recording, exchange_body, e);
    e->be->device.download(e->be, values, e->output, sizeof values);
    TRY(e->be->device.sync(e->be, err));
    for (int i = 0; i < SUM_COUNT; i++)
        if (values[i] != (float)(3 * (i + round)))
            return error_set(err, ERR_NUMERIC, "round %d: sum %d is %g", round, i, values[i]);
    if (e->body_runs > 2) return error_set(err, ERR_NUMERIC, "round %d was not replayed", round);
    return OK;
}

static Status run_rank(int rank, const uint8_t *id, int rounds, Error *err) {
    Backend *be = open_gpu(rank);
    float *memory = be->device.allocate(be, sizeof(float[3][SUM_COUNT]));
    Exchange e = {be, memory, memory + SUM_COUNT, memory + SUM_COUNT + SUM_COUNT};
    Status status = be->collectives->join(be, id, rank, 2, err);
    for (int round = 0; status == OK && round < rounds; round++)
        status = exchange_round(&e, rank, round, err);
    be->device.forget(be, e.recording);
    be->device.release(be, memory);
    backend_close(be);
    return status;
}

/* Returns rank 0's status, which rank 1 must share unless it leaves early. */
static Status run_two_ranks(const char *devices, int other_rounds, Error *err) {
    setenv("PLYKILN_STANDIN_DEVICES", devices, 1);
    uint8_t id[GROUP_ID_BYTES];
    Backend *be = open_gpu(0);
    ASSERT_OK(be->collectives->make_id(be, id, err), *err);
    backend_close(be);
    const pid_t other = fork();
    assert_true(other >= 0);
    if (other == 0) _exit(run_rank(1, id, other_rounds, err) != OK);
    const Status status = run_rank(0, id, SUM_ROUNDS, err);
    int other_status;
    assert_int_equal(waitpid(other, &other_status, 0), other);
    assert_int_equal(other_status == 0, status == OK || other_rounds < SUM_ROUNDS);
    return status;
}

static void two_ranks_sum_directly_and_in_a_graph(void **state) {
    (void)state;
    Error err;
    ASSERT_OK(run_two_ranks("2", SUM_ROUNDS, &err), err);
}

static void a_rank_that_leaves_is_an_error(void **state) {
    (void)state;
    Error err;
    ASSERT_ERROR(run_two_ranks("2", SUM_ROUNDS - 1, &err), err,
                 "another rank or the network has failed");
}

static void two_ranks_cannot_share_a_gpu(void **state) {
    (void)state;
    Error err;
    ASSERT_ERROR(run_two_ranks("1", SUM_ROUNDS, &err), err, "one GPU a rank");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(precision_follows_the_card_and_the_build, reset_settings),
        cmocka_unit_test_setup(auto_falls_back_to_the_cpu, reset_settings),
        cmocka_unit_test_setup(a_full_card_is_an_answer_and_no_fault, reset_settings),
        cmocka_unit_test_setup(long_uploads_arrive_whole, reset_settings),
        cmocka_unit_test_setup(batches_arrive_whole, reset_settings),
        cmocka_unit_test_setup(a_value_and_its_tanh_stay_in_fp32, reset_settings),
        cmocka_unit_test_setup(shared_work_announces_no_gradient_too_soon, reset_settings),
        cmocka_unit_test_setup(too_many_tokens_are_refused, reset_settings),
        cmocka_unit_test_setup(randomly_wired_graphs_agree, reset_settings),
        cmocka_unit_test_setup(closing_spares_another_threads_capture, reset_settings),
        cmocka_unit_test_setup(two_ranks_sum_directly_and_in_a_graph, reset_settings),
        cmocka_unit_test_setup(a_rank_that_leaves_is_an_error, reset_settings),
        cmocka_unit_test_setup(two_ranks_cannot_share_a_gpu, reset_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
