#include "tests/model/support/narrowed.h"

#include <stdlib.h>

#include "tests/model/support/rig.h"
#include "tests/support/test.h"

enum { MAX_OVERRIDES = 15, MAX_ROWS = 32 };

/* One step touches all the memory that ten would, and the sanitizers make each ten times slower. */
#ifdef __SANITIZE_ADDRESS__
enum { STEPS = 1 };
#else
enum { STEPS = 10 };
#endif

/* The length of the difference over that of the reference. Ten steps are compared by how far the
 * weights moved, where one ReLU that rounds to the other side of zero shows. */
static const double OUTPUT_TOLERANCE = 1e-4, GRADIENT_TOLERANCE = 1e-3, STEPS_TOLERANCE = 1e-2;

Config *narrowed_config(int index) {
    Buffer list = {0};
    Error err;
    ASSERT_OK(file_read_all(NARROWED_LIST, MIB, &list, &err), err);
    char *rest = list.data, *line = NULL;
    for (int i = 0; i <= index; i++) line = strsep(&rest, "\n");
    Config *config = NULL;
    if (line && *line) {
        Path path;
        ASSERT_OK(path_format(&path, &err, "configs/%s.ini", strsep(&line, " ")), err);
        const char *overrides[MAX_OVERRIDES + 1] = {NULL};
        for (int i = 0; line && i < MAX_OVERRIDES; i++) overrides[i] = strsep(&line, " ");
        config = rig_config(path.text, overrides);
    }
    buffer_free(&list);
    return config;
}

typedef struct {
    Buffer outputs, gradients, movement;
} Trace;

static float *extend(Buffer *floats, size_t count) {
    float *values = buffer_extend(floats, count * sizeof(float));
    assert_non_null(values);
    return values;
}

static void trace_outputs(Rig *rig, Trace *trace) {
    network_forward(rig->network, rig->batch, rig->rows);
    for (int h = 0; h < model_head_count(rig->model); h++) {
        const NodeId node = model_head_input(rig->model, h);
        const size_t size = shape_count(graph_node(model_graph(rig->model), node)->shape);
        Error err;
        ASSERT_OK(network_read(rig->network, node,
                               extend(&trace->outputs, size * (size_t)rig->rows), &err),
                  err);
    }
}

/* Nudged, because a norm whose scale starts at zero would hide the gradients of its whole block. */
static float *first_weights(const Graph *graph) {
    float *weights = calloc(graph_weight_count(graph), sizeof(float));
    assert_non_null(weights);
    graph_initialize(graph, 1, weights);
    Rng rng = rng_seeded(1, 0);
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        for (size_t i = 0; !param->decayed && i < param->count; i++)
            weights[param->offset + i] += 0.3f * (float)rng_uniform(&rng);
    }
    return weights;
}

/* They move so much further than the weights that they would hide any error in those. */
static void forget_statistics(const Graph *graph, float *movement) {
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        if (param->statistic) memset(movement + param->offset, 0, param->count * sizeof(float));
    }
}

static Trace trace_training(Config *config, const char *device, const Sample *samples, int rows) {
    Rig rig = rig_open(config, device, rows);
    const size_t count = graph_weight_count(model_graph(rig.model));
    float *before = first_weights(model_graph(rig.model));
    network_set_weights(rig.network, before);
    rig_encode(&rig, samples);
    Trace trace = {0};
    Error err;
    for (int step = 0; step < STEPS; step++) {
        rig_backprop(&rig);
        if (step == 0)
            ASSERT_OK(network_get_gradients(rig.network, extend(&trace.gradients, count), &err),
                      err);
        if (step == 0) trace_outputs(&rig, &trace);
        rig_update(&rig, 0.0003f);
    }
    float *movement = extend(&trace.movement, count);
    ASSERT_OK(network_get_weights(rig.network, movement, &err), err);
    for (size_t i = 0; i < count; i++) movement[i] -= before[i];
    forget_statistics(model_graph(rig.model), movement);
    free(before);
    rig_close(&rig);
    return trace;
}

/* Frees both. */
static double difference(Buffer *got, Buffer *want) {
    const double error = rig_relative_error((const float *)got->data, (const float *)want->data,
                                            want->size / sizeof(float));
    buffer_free(got);
    buffer_free(want);
    return error;
}

void narrowed_check_parity(const char *device, int rows) {
    Sample samples[MAX_ROWS];
    assert_true(rows <= MAX_ROWS);
    rig_samples(samples, rows, 2);
    Config *config;
    for (int i = 0; (config = narrowed_config(i)); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s", config_name(config));
        Trace want = trace_training(config, "portable", samples, rows);
        Trace got = trace_training(narrowed_config(i), device, samples, rows);
        const double outputs = difference(&got.outputs, &want.outputs);
        const double gradients = difference(&got.gradients, &want.gradients);
        const double steps = difference(&got.movement, &want.movement);
        print_message("%-20s outputs %.1e, gradients %.1e, steps %.1e\n", name, outputs, gradients,
                      steps);
        if (!(outputs < OUTPUT_TOLERANCE && gradients < GRADIENT_TOLERANCE &&
              steps < STEPS_TOLERANCE))
            fail_msg("%s on %s differs from the portable back end", name, device);
    }
}
