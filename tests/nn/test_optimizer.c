/* The optimisers, on a linear classifier of three samples. */
#include "tests/nn/support/builder.h"

enum { FEATURES = 1, CAST, LINEAR, LABEL, LOSS };
enum { SAMPLES = 3, WEIGHT_AT = 16, BIAS_AT = 32, FLOATS = 48 };

typedef struct {
    Backend *be;
    Graph *graph;
    Batch *batch;
    Network *net;
    Optimizer *optimizer;
    float weights[FLOATS];
} Run;

static const float start[FLOATS] = {[WEIGHT_AT] = 0.5f, -1, 0.25f, 2, [BIAS_AT] = 0.1f, -0.2f};

static Run run_start(const char *device, const OptimizerConfig *config) {
    static const float features[] = {1, 2, -1, 0.5f, 0.5f, -2};
    static const int16_t labels[] = {0, 1, 0};
    Error err;
    Run r = {new_backend(device, 1), new_graph()};
    add_node(r.graph, (NodeSpec){OP_INPUT, "features", .shape = {1, 1, 2}});
    add_node(r.graph, (NodeSpec){OP_CAST, "cast", {FEATURES}});
    add_node(r.graph,
             (NodeSpec){OP_LINEAR, "linear", {CAST}, .channels = 2, .bias = true, .limited = true});
    add_node(r.graph, (NodeSpec){OP_INPUT, "label", .type = TYPE_I16, .shape = {1, 1, 1}});
    add_node(r.graph, (NodeSpec){OP_CROSS_ENTROPY, "loss", {LINEAR, LABEL}, .smoothing = 0.1f});
    assert_int_equal(graph_weight_count(r.graph), FLOATS);
    ASSERT_OK(batch_create(r.graph, SAMPLES, &r.batch, &err), err);
    memcpy(batch_input(r.batch, FEATURES, 0), features, sizeof features);
    memcpy(batch_input(r.batch, LABEL, 0), labels, sizeof labels);
    r.net = new_network(r.be, r.graph, NETWORK_TRAIN, SAMPLES);
    network_set_weights(r.net, start);
    ASSERT_OK(optimizer_create(r.net, config, &r.optimizer, &err), err);
    return r;
}

static void run_step(Run *r, uint64_t step, int batches) {
    Error err;
    for (int i = 0; i < batches; i++)
        network_backprop(r->net, r->batch, SAMPLES, (Noise){0}, false);
    optimizer_step(r->optimizer, step, 0.1f, batches);
    ASSERT_OK(network_get_weights(r->net, r->weights, &err), err);
}

static void run_end(Run *r) {
    optimizer_free(r->optimizer);
    network_free(r->net);
    batch_free(r->batch);
    graph_free(r->graph);
    backend_close(r->be);
}

/* Recorded from PyTorch 2.10's AdamW, Adam and SGD after ten steps at rate 0.1, with no decay on
 * the bias, clip_grad_norm_, and cross_entropy(label_smoothing=0.1). */
static const struct {
    const char *why;
    OptimizerConfig config;
    float want[6];
} recorded[] = {
    {"AdamW, clipped",
     {OPTIMIZER_ADAMW, 0.9f, 0.99f, 1e-8f, .weight_decay = 0.1f, .clip_norm = 0.5f},
     {1.4118793f, 0.0269499f, -0.7335926f, 0.8774321f, 0.9753734f, -1.0753736f}},
    {"Adam with L2",
     {OPTIMIZER_ADAMW, 0.9f, 0.99f, 1e-8f, .l2 = 0.1f},
     {1.4410832f, -0.0493139f, -0.7094020f, 1.0398991f, 1.0056568f, -1.1056570f}},
    {"SGD with L2",
     {OPTIMIZER_SGD, 0.9f, .l2 = 0.1f},
     {1.4166720f, 0.9037179f, -0.9508628f, -0.2826386f, 0.7013737f, -0.8013740f}},
    {"Nesterov, clipped",
     {OPTIMIZER_SGD, 0.9f, .nesterov = true, .clip_norm = 0.5f},
     {1.3026617f, 0.3079729f, -0.5526617f, 0.6920269f, 0.5624095f, -0.6624095f}},
};

static const char *const devices[] = {"portable", "cpu"};

/* Steps that accumulate the same batch once, twice or three times must all act alike. */
static void ten_steps_match_pytorch(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(recorded) * COUNT_OF(devices); i++) {
        Run r = run_start(devices[i % 2], &recorded[i / 2].config);
        for (int step = 1; step <= 10; step++) run_step(&r, (uint64_t)step, 1 + step % 3);
        for (int k = 0; k < 6; k++) {
            const float got = r.weights[k < 4 ? WEIGHT_AT + k : BIAS_AT + k - 4];
            if (!(fabsf(got - recorded[i / 2].want[k]) < 5e-6f))
                fail_msg("%s on %s: weight %d is %.7f", recorded[i / 2].why, r.be->name, k, got);
        }
        run_end(&r);
    }
}

static void the_arrays_are_all_that_a_resumed_run_needs(void **state) {
    (void)state;
    Error err;
    const OptimizerConfig config = {OPTIMIZER_ADAMW, 0.9f, 0.99f, 1e-8f, .ema_decay = 0.7f};
    Run whole = run_start("cpu", &config), resumed = run_start("cpu", &config);
    float values[FLOATS], resumed_values[FLOATS];
    for (uint64_t step = 1; step <= 4; step++) run_step(&whole, step, 1);
    network_set_weights(resumed.net, whole.weights);
    for (OptimizerArray array = 0; array <= OPTIMIZER_EMA; array++) {
        ASSERT_OK(optimizer_get(whole.optimizer, array, values, &err), err);
        optimizer_set(resumed.optimizer, array, values);
    }
    run_step(&whole, 5, 1);
    run_step(&resumed, 5, 1);
    assert_memory_equal(whole.weights, resumed.weights, sizeof values);
    ASSERT_OK(optimizer_get(whole.optimizer, OPTIMIZER_EMA, values, &err), err);
    ASSERT_OK(optimizer_get(resumed.optimizer, OPTIMIZER_EMA, resumed_values, &err), err);
    assert_memory_equal(values, resumed_values, sizeof values);
    run_end(&whole);
    run_end(&resumed);
}

static void the_average_starts_as_a_mean_and_then_decays(void **state) {
    (void)state;
    static const double shares[] = {0.18, 0.18, 0.24, 0.4};
    Error err;
    Run r = run_start("portable", &(OptimizerConfig){OPTIMIZER_SGD, .ema_decay = 0.6f});
    float average[FLOATS];
    double want = 0;
    for (uint64_t step = 1; step <= 4; step++) {
        run_step(&r, step, 1);
        want += shares[step - 1] * r.weights[BIAS_AT];
    }
    ASSERT_OK(optimizer_get(r.optimizer, OPTIMIZER_EMA, average, &err), err);
    assert_true(fabs(average[BIAS_AT] - want) < 1e-6);
    run_end(&r);
}

static void limited_weights_stay_within_the_limit(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        Run r = run_start(devices[i], &(OptimizerConfig){OPTIMIZER_SGD, .weight_limit = 0.7f});
        run_step(&r, 1, 1);
        assert_true(r.weights[WEIGHT_AT + 1] == -0.7f && r.weights[WEIGHT_AT + 3] == 0.7f);
        assert_true(r.weights[WEIGHT_AT] > 0.5f && r.weights[WEIGHT_AT] < 0.7f);
        run_end(&r);
    }
}

static void a_step_that_is_not_finite_leaves_no_trace(void **state) {
    (void)state;
    static const float poisons[] = {NAN, INFINITY, 1e38f};
    Error err;
    for (size_t i = 0; i < COUNT_OF(poisons) * COUNT_OF(devices); i++) {
        Run r = run_start(devices[i % 2], &recorded[0].config);
        Run clean = run_start(devices[i % 2], &recorded[0].config);
        float *feature = (float *)batch_input(r.batch, FEATURES, 0) + 1;
        const float sound = *feature;
        *feature = poisons[i / 2];
        run_step(&r, 1, 1);
        assert_memory_equal(r.weights, start, sizeof start);
        *feature = sound;
        run_step(&r, 1, 1);
        run_step(&clean, 1, 1);
        assert_memory_equal(r.weights, clean.weights, sizeof start);
        UpdateStatus status;
        ASSERT_OK(optimizer_status(r.optimizer, &status, &err), err);
        assert_int_equal(status.refused, 1);
        run_end(&r);
        run_end(&clean);
    }
}

static void senseless_settings_are_refused(void **state) {
    (void)state;
    Error err;
    Optimizer *optimizer;
    Run r = run_start("portable", &recorded[0].config);
    ASSERT_ERROR(optimizer_create(r.net, &(OptimizerConfig){OPTIMIZER_SGD, 1}, &optimizer, &err),
                 err, "momentum is 1");
    ASSERT_ERROR(optimizer_create(r.net, &(OptimizerConfig){OPTIMIZER_ADAMW}, &optimizer, &err),
                 err, "epsilon");
    run_end(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_steps_match_pytorch),
        cmocka_unit_test(the_arrays_are_all_that_a_resumed_run_needs),
        cmocka_unit_test(the_average_starts_as_a_mean_and_then_decays),
        cmocka_unit_test(limited_weights_stay_within_the_limit),
        cmocka_unit_test(a_step_that_is_not_finite_leaves_no_trace),
        cmocka_unit_test(senseless_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
