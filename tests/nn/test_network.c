/* Planning and running: fusion, memory, the gradient hook, dropout's masks and the choice of
 * device. */
#include <stdio.h>
#include <stdlib.h>

#include "nn/cpu/portable/portable.h"
#include "nn/schedule.h"
#include "tests/nn/support/builder.h"
#include "tests/nn/support/fixture.h"
#include "tests/nn/support/random_case.h"

static NodeId add_unnamed(Graph *graph, NodeSpec spec) {
    char name[16];
    snprintf(name, sizeof name, "n%d", graph_node_count(graph));
    spec.name = name;
    return add_node(graph, spec);
}

static NodeId add_conv_norm(Graph *graph, NodeId x) {
    x = add_unnamed(graph,
                    (NodeSpec){OP_CONV, .in = {x}, .channels = 16, .kernel = 3, .padding = 1});
    return add_unnamed(graph, (NodeSpec){OP_BATCHNORM, .in = {x}});
}

static NodeId add_relu(Graph *graph, NodeId x) {
    return add_unnamed(graph, (NodeSpec){OP_ACTIVATION, .in = {x}, .activation = ACT_RELU});
}

static Graph *resnet(int blocks) {
    Graph *graph = new_graph();
    NodeId x = add_unnamed(graph, (NodeSpec){OP_INPUT, .type = TYPE_U64, .shape = {1, 1, 16}});
    x = add_unnamed(graph, (NodeSpec){OP_PLANES, .in = {x}});
    for (int block = 0; block < blocks; block++) {
        const NodeId branch = add_conv_norm(graph, add_relu(graph, add_conv_norm(graph, x)));
        x = add_relu(graph, add_unnamed(graph, (NodeSpec){OP_ADD, .in = {x, branch}}));
    }
    graph_mark_output(graph, x);
    const NodeId label =
        add_unnamed(graph, (NodeSpec){OP_INPUT, .type = TYPE_I16, .shape = {1, 1, 1}});
    add_unnamed(graph, (NodeSpec){OP_CROSS_ENTROPY, .in = {x, label}});
    return graph;
}

static int step_count(const Graph *graph, NetworkMode mode) {
    Error err;
    Schedule schedule;
    ASSERT_OK(schedule_build(graph, &(NetworkOptions){mode, 1}, &schedule, &err), err);
    const int count = schedule.count;
    schedule_free(&schedule);
    return count;
}

static void a_residual_block_is_four_kernels_to_train_and_two_to_infer(void **state) {
    (void)state;
    Error err;
    Graph *graph = resnet(3), *folded;
    ASSERT_OK(graph_fold(graph, &folded, &err), err);
    assert_int_equal(step_count(graph, NETWORK_TRAIN), 2 + 3 * 4 + 2);
    assert_int_equal(step_count(folded, NETWORK_INFER), 2 + 3 * 2);
    graph_free(folded);
    graph_free(graph);
}

static void gelu_takes_in_its_dropout_and_the_bias_sum_before_it(void **state) {
    (void)state;
    Error err;
    Schedule schedule;
    Graph *graph = new_graph();
    NodeId x = add_unnamed(graph, (NodeSpec){OP_PARAMETER, .shape = {4, 1, 8}});
    const NodeId linear =
        add_unnamed(graph, (NodeSpec){OP_LINEAR, .in = {x}, .channels = 8, .bias = true});
    x = add_unnamed(graph, (NodeSpec){OP_ACTIVATION, .in = {linear}, .activation = ACT_GELU});
    x = add_unnamed(graph, (NodeSpec){OP_DROPOUT, .in = {x}, .rate = 0.1f});
    graph_mark_output(graph, x);
    ASSERT_OK(schedule_build(graph, &(NetworkOptions){NETWORK_TRAIN, 1}, &schedule, &err), err);
    assert_int_equal(schedule.count, 3);
    assert_int_equal(schedule.steps[2].dropout, x);
    assert_int_equal(schedule.steps[2].sums_bias_of, linear);
    schedule_free(&schedule);
    graph_free(graph);
}

static size_t allocated_bytes, allocations;

static void *counting_allocate(Backend *be, size_t bytes) {
    allocated_bytes += bytes;
    allocations++;
    return host_device.allocate(be, bytes);
}

static void memory_is_estimated_exactly_and_reused(void **state) {
    (void)state;
    enum { BLOCKS = 8, BATCH = 128, LAYER_BYTES = BATCH * 64 * 16 * 4 };
    /* Training keeps four values a block, and the planes. A few more buffers take turns. */
    static const size_t layers[] = {
        [NETWORK_INFER] = 3, [NETWORK_VALIDATE] = 3, [NETWORK_TRAIN] = 4 * BLOCKS + 4};
    Error err;
    Graph *graph = resnet(BLOCKS);
    Backend *be = new_backend("portable", 1);
    be->device.allocate = counting_allocate;
    for (NetworkMode mode = NETWORK_INFER; mode <= NETWORK_TRAIN; mode++) {
        size_t estimate;
        allocated_bytes = allocations = 0;
        ASSERT_OK(network_estimate(be, graph, &(NetworkOptions){mode, BATCH}, &estimate, &err),
                  err);
        assert_int_equal(allocations, 0);
        network_free(new_network(be, graph, mode, BATCH));
        assert_int_equal(allocated_bytes, estimate);
        assert_in_range(estimate, 3 * (size_t)LAYER_BYTES, (layers[mode] + 1) * LAYER_BYTES);
    }
    backend_close(be);
    graph_free(graph);
}

static size_t one_mebibyte(Backend *be) {
    (void)be;
    return MIB;
}

static void a_network_that_cannot_fit_is_refused(void **state) {
    (void)state;
    Error err;
    Network *net;
    Graph *graph = resnet(1);
    Backend *be = new_backend("portable", 1);
    be->device.available_bytes = one_mebibyte;
    ASSERT_ERROR(network_create(be, graph, &(NetworkOptions){NETWORK_TRAIN, 256}, &net, &err), err,
                 "offers 1 MiB");
    ASSERT_ERROR(network_create(be, graph, &(NetworkOptions){NETWORK_TRAIN, 0}, &net, &err), err,
                 "batch size is 0");
    assert_null(net);
    backend_close(be);
    graph_free(graph);
}

/* Copies each range when it is announced, which shows whether it changed afterwards. */
typedef struct {
    float *copy;
    size_t missing, ranges, finishes;
} Exchange;

static void copy_range(void *context, float *gradients, size_t count) {
    Exchange *exchange = context;
    assert_in_range(count, 1, exchange->missing);
    exchange->missing -= count;
    exchange->ranges++;
    memcpy(exchange->copy + exchange->missing, gradients, count * sizeof *gradients);
}

static void count_finish(void *context) {
    Exchange *exchange = context;
    assert_int_equal(exchange->missing, 0);
    exchange->finishes++;
}

static size_t announced_ranges(Backend *be, const OpCase *c, size_t min_count) {
    Error err;
    Fixture f;
    ASSERT_OK(fixture_build(c, 1, true, &f, &err), err);
    const size_t count = graph_weight_count(f.graph);
    Exchange exchange = {floats_allocate(count), count};
    Network *net = new_network(be, f.graph, NETWORK_TRAIN, f.n);
    network_set_gradient_hook(net, &(GradientHook){copy_range, count_finish, &exchange, min_count});
    network_set_weights(net, f.weights);
    network_backprop(net, f.batch, f.n, (Noise){0}, false);
    network_backprop(net, f.batch, f.n, (Noise){0}, true);
    assert_int_equal(exchange.finishes, 1);
    ASSERT_OK(network_get_gradients(net, f.weights, &err), err);
    assert_memory_equal(exchange.copy, f.weights, count * sizeof(float));
    free(exchange.copy);
    network_free(net);
    fixture_free(&f);
    return exchange.ranges;
}

static void the_hook_gets_each_gradient_once_it_is_final(void **state) {
    (void)state;
    Backend *be = new_backend("cpu", 1);
    size_t ranges = 0;
    for (size_t i = 0; i < op_case_count; i++) {
        ranges += announced_ranges(be, &op_cases[i], 0);
        assert_int_equal(announced_ranges(be, &op_cases[i], SIZE_MAX), 1);
    }
    assert_true(ranges > 2 * op_case_count);
    for (uint64_t seed = 0; seed < 200; seed++) {
        const OpCase c = random_case(seed);
        assert_true(announced_ranges(be, &c, 0) >= 2);
    }
    backend_close(be);
}

static void dropout_follows_the_step_and_the_sample(void **state) {
    (void)state;
    enum { WIDTH = 4001 };
    static float pair[2][WIDTH], other[WIDTH];
    Error err;
    Batch *batch;
    Graph *graph = new_graph();
    NodeId x = add_unnamed(
        graph, (NodeSpec){OP_PARAMETER, .shape = {1, 1, WIDTH}, .init = {INIT_CONSTANT, 3}});
    x = add_unnamed(graph, (NodeSpec){OP_DROPOUT, .in = {x}, .rate = 0.25f});
    graph_mark_output(graph, x);
    ASSERT_OK(batch_create(graph, 2, &batch, &err), err);
    Backend *be = new_backend("cpu", 1);
    Network *net = new_network(be, graph, NETWORK_TRAIN, 2);
    network_initialize(net, 1);

    network_backprop(net, batch, 2, (Noise){9, 1, 0}, false);
    ASSERT_OK(network_read(net, x, &pair[0][0], &err), err);
    int dropped = 0;
    for (int i = 0; i < WIDTH; i++) {
        assert_true(pair[0][i] == 0 || fabsf(pair[0][i] - 4) < 1e-6f);
        dropped += pair[0][i] == 0;
    }
    assert_in_range(dropped, 900, 1100);
    assert_memory_not_equal(pair[0], pair[1], sizeof other);

    network_backprop(net, batch, 1, (Noise){9, 1, .first_sample = 1}, false);
    ASSERT_OK(network_read(net, x, other, &err), err);
    assert_memory_equal(other, pair[1], sizeof other);
    network_backprop(net, batch, 1, (Noise){9, 2, 0}, false);
    ASSERT_OK(network_read(net, x, other, &err), err);
    assert_memory_not_equal(other, pair[0], sizeof other);
    network_forward(net, batch, 1);
    ASSERT_OK(network_read(net, x, other, &err), err);
    for (int i = 0; i < WIDTH; i++) assert_true(other[i] == 3);

    network_free(net);
    backend_close(be);
    batch_free(batch);
    graph_free(graph);
}

static void a_missing_gpu_is_an_error_only_when_asked_for(void **state) {
    (void)state;
    Error err;
    Backend *be;
    ASSERT_ERROR(backend_open(&(BackendOptions){"tpu"}, &be, &err), err, "unknown device 'tpu'");
    setenv("PLYKILN_CUDA_LIBRARY", test_path("absent.so").text, 1);
    ASSERT_ERROR(backend_open(&(BackendOptions){"cuda"}, &be, &err), err, "no usable GPU");
    assert_null(be);
    be = new_backend("auto", 1);
    assert_true(be->host_memory);
    assert_non_null(strstr(be->description, "instead of the GPU"));
    backend_close(be);
    setenv("PLYKILN_CUDA_LIBRARY", "libm.so.6", 1);
    ASSERT_ERROR(backend_open(&(BackendOptions){"cuda"}, &be, &err), err, "not from this version");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_residual_block_is_four_kernels_to_train_and_two_to_infer),
        cmocka_unit_test(gelu_takes_in_its_dropout_and_the_bias_sum_before_it),
        cmocka_unit_test(memory_is_estimated_exactly_and_reused),
        cmocka_unit_test(a_network_that_cannot_fit_is_refused),
        cmocka_unit_test(the_hook_gets_each_gradient_once_it_is_final),
        cmocka_unit_test(dropout_follows_the_step_and_the_sample),
        cmocka_unit_test(a_missing_gpu_is_an_error_only_when_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
