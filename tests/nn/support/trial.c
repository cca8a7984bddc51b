#include "tests/nn/support/trial.h"

#include <stdlib.h>
#include <string.h>

static const float learning_rate = 0.01f;

static size_t output_width(const Fixture *f) {
    return shape_count(graph_node(f->graph, f->output)->shape);
}

static void copy_samples(const Fixture *f, Batch *to, int first, int count) {
    for (NodeId id = 1; id <= graph_node_count(f->graph); id++) {
        const Node *node = graph_node(f->graph, id);
        if (node->spec.op != OP_INPUT) continue;
        memcpy(batch_input(to, id, 0), batch_input(f->batch, id, first),
               (size_t)count * shape_count(node->shape) * type_bytes(node->spec.type));
    }
}

/* The first sample alone, and then the rest, each one place earlier than before. */
static Status regroup(const Fixture *f, Network *net, float *outputs, Error *err) {
    network_forward(net, f->batch, 1);
    TRY(network_read(net, f->output, outputs, err));
    if (f->n == 1) return OK;
    Batch *rest;
    TRY(batch_create(f->graph, f->n - 1, &rest, err));
    copy_samples(f, rest, 1, f->n - 1);
    network_forward(net, rest, f->n - 1);
    batch_free(rest);
    return network_read(net, f->output, outputs + output_width(f), err);
}

static Status infer(const Fixture *f, Network *net, Trial *trial, Error *err) {
    network_set_weights(net, f->weights);
    network_forward(net, f->batch, f->n);
    TRY(network_read(net, f->output, trial->inferred, err));
    TRY(fixture_take_losses(f, net, &trial->validation, err));
    return regroup(f, net, trial->regrouped, err);
}

static void backprop(const Fixture *f, Network *net, uint32_t step) {
    network_backprop(net, f->batch, f->n, (Noise){0x123456789ABCDEFu, step, 5}, true);
}

static Status first_pass(const Fixture *f, Network *net, Optimizer *optimizer, Trial *trial,
                         Error *err) {
    UpdateStatus status;
    network_set_weights(net, f->weights);
    backprop(f, net, 1);
    TRY(network_read(net, f->output, trial->output, err));
    TRY(fixture_take_losses(f, net, &trial->training, err));
    TRY(network_get_gradients(net, trial->gradients, err));
    optimizer_step(optimizer, 1, 0, 2); /* At rate 0, so the next pass repeats this one. */
    TRY(optimizer_status(optimizer, &status, err));
    trial->gradient_norm = status.gradient_norm;
    return OK;
}

static Status take_steps(const Fixture *f, Network *net, Optimizer *optimizer, uint32_t steps,
                         Trial *trial, Error *err) {
    for (uint32_t step = 1; step <= steps; step++) {
        backprop(f, net, step);
        if (step == 1) TRY(network_get_gradients(net, trial->gradients_again, err));
        optimizer_step(optimizer, step + 1, learning_rate * (1 - 0.05f * (float)step), 1);
    }
    TRY(network_get_weights(net, trial->trained, err));
    return optimizer_get(optimizer, OPTIMIZER_EMA, trial->averaged, err);
}

/* The first parameter is upstream of everything, so each kernel of the case must pass the NaN on.
 */
static Status meet_nan(const Fixture *f, Network *net, Optimizer *optimizer, Trial *trial,
                       float *scratch, Error *err) {
    const Param *first = graph_param(f->graph, 1);
    const size_t rest = first->offset + first->count, count = graph_weight_count(f->graph);
    UpdateStatus status;
    memcpy(scratch, trial->trained, count * sizeof *scratch);
    for (size_t i = first->offset; i < rest; i++) scratch[i] = NAN;
    network_set_weights(net, scratch);
    backprop(f, net, 1);
    optimizer_step(optimizer, 1, learning_rate, 1);
    TRY(optimizer_status(optimizer, &status, err));
    TRY(network_get_weights(net, scratch, err));
    trial->refused_nan = status.refused == 1;
    for (ParamId id = 2; id <= graph_param_count(f->graph); id++) {
        const Param *param = graph_param(f->graph, id);
        /* Statistics that the NaN did not reach have moved on. */
        for (size_t i = param->offset; i < param->offset + param->count; i++)
            trial->refused_nan &=
                param->statistic ? isfinite(scratch[i]) : scratch[i] == trial->trained[i];
    }
    TRY(network_get_gradients(net, scratch, err));
    for (size_t i = 0; i < count; i++) trial->refused_nan &= scratch[i] == 0;
    return OK;
}

static Status train(const Fixture *f, Network *net, const TrialSetup *setup, Trial *trial,
                    Error *err) {
    Optimizer *optimizer;
    TRY(optimizer_create(net, &setup->optimizer, &optimizer, err));
    float *scratch = floats_allocate(graph_weight_count(f->graph));
    Status status = first_pass(f, net, optimizer, trial, err);
    if (status == OK) status = take_steps(f, net, optimizer, setup->steps, trial, err);
    if (status == OK) status = meet_nan(f, net, optimizer, trial, scratch, err);
    free(scratch);
    optimizer_free(optimizer);
    return status;
}

static Status run_mode(Backend *be, const Fixture *f, const TrialSetup *setup, NetworkMode mode,
                       Trial *trial, Error *err) {
    NetworkOptions options = setup->options;
    options.mode = mode;
    Network *net;
    TRY(network_create(be, f->graph, &options, &net, err));
    const Status status =
        mode == NETWORK_TRAIN ? train(f, net, setup, trial, err) : infer(f, net, trial, err);
    network_free(net);
    return status;
}

Status trial_run(Backend *be, const Fixture *f, const TrialSetup *setup, Trial *out, Error *err) {
    const size_t outputs = (size_t)f->n * output_width(f), weights = graph_weight_count(f->graph);
    *out = (Trial){
        .inferred = floats_allocate(outputs),
        .regrouped = floats_allocate(outputs),
        .output = floats_allocate(outputs),
        .gradients = floats_allocate(weights),
        .gradients_again = floats_allocate(weights),
        .trained = floats_allocate(weights),
        .averaged = floats_allocate(weights),
    };
    TRY(run_mode(be, f, setup, NETWORK_VALIDATE, out, err));
    return run_mode(be, f, setup, NETWORK_TRAIN, out, err);
}

void trial_free(Trial *trial) {
    free(trial->inferred);
    free(trial->regrouped);
    free(trial->output);
    free(trial->gradients);
    free(trial->gradients_again);
    free(trial->trained);
    free(trial->averaged);
}
