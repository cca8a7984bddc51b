#include "tests/nn/support/parity.h"

#include <stdlib.h>
#include <string.h>

#include "tests/nn/support/trial.h"

/* docs/graph.md explains these. */
static const ParityErrors fp32_tolerance = {1e-4, 3e-4, 3e-3};
static const ParityErrors bf16_tolerance = {2e-2, 4e-2, 6e-2};
static const ParityErrors bf16_kink_tolerance = {2e-2, 0.2, 0.2};
enum { KINK_SEEDS = 3 };

/* Adam's usual epsilon would turn rounding noise on a gradient of zero into whole steps. */
static const OptimizerConfig optimizers[PARITY_VARIANTS] = {
    [PARITY_WRITE] = {OPTIMIZER_ADAMW, 0.9f, 0.99f, 1e-3f, .weight_decay = 0.01f, .clip_norm = 0.3f,
                      .ema_decay = 0.8f},
    [PARITY_ACCUMULATE] = {OPTIMIZER_SGD, 0.9f, .nesterov = true, .l2 = 1e-3f, .clip_norm = 10,
                           .ema_decay = 0.5f},
};

/* Infinite if they differ where either is not finite. NULL stands for zeros. */
static double distance(const float *a, const float *b, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double x = a[i], y = b ? b[i] : 0;
        if (x == -INFINITY && (!b || y == -INFINITY)) continue;
        if (!isfinite(x - y)) return INFINITY;
        squares += (x - y) * (x - y);
    }
    return sqrt(squares);
}

static double relative(double difference, double size) {
    if (difference == 0) return 0;
    return isfinite(difference) && size > 0 ? difference / size : INFINITY;
}

static double array_error(const float *got, const float *want, size_t count) {
    return relative(distance(got, want, count), distance(want, NULL, count));
}

static double number_error(double got, double want) {
    return relative(fabs(got - want), fabs(want));
}

static double totals_error(LossTotals got, LossTotals want, bool exact_ranks) {
    const double miscounted = fabs(got.correct - want.correct) / want.weight;
    /* Rounding to bf16 makes ties and swaps among nearly equal scores. */
    const double ranking = !exact_ranks && miscounted < 0.35 ? 0 : relative(miscounted, 1);
    return fmax(fmax(number_error(got.loss, want.loss), number_error(got.weight, want.weight)),
                ranking);
}

/* A gradient that cancels to nearly nothing, like that of a bias before a batch norm, is all
 * rounding, so none is judged on a scale far below the largest. */
static double gradient_error(const Graph *graph, const float *got, const float *want,
                             const char **culprit) {
    double largest_rms = 0, worst = 0;
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *p = graph_param(graph, id);
        largest_rms =
            fmax(largest_rms, distance(want + p->offset, NULL, p->count) / sqrt((double)p->count));
    }
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *p = graph_param(graph, id);
        const double size = distance(want + p->offset, NULL, p->count);
        const double full = largest_rms * sqrt((double)p->count);
        const double error = relative(distance(got + p->offset, want + p->offset, p->count),
                                      size < 1e-4 * full ? full : fmax(size, 0.02 * full));
        if (error > worst) *culprit = p->name;
        worst = fmax(worst, error);
    }
    return worst;
}

/* Statistics move far more than weights do, and would hide them if both were summed together. */
static double change_error(const Fixture *f, const float *got, const float *want) {
    double difference[2] = {0}, change[2] = {0};
    for (ParamId id = 1; id <= graph_param_count(f->graph); id++) {
        const Param *p = graph_param(f->graph, id);
        const float *reference = want + p->offset;
        difference[p->statistic] += pow(distance(got + p->offset, reference, p->count), 2);
        change[p->statistic] += pow(distance(f->weights + p->offset, reference, p->count), 2);
    }
    return sqrt(fmax(relative(difference[0], change[0]), relative(difference[1], change[1])));
}

static size_t output_count(const Fixture *f) {
    return (size_t)f->n * shape_count(graph_node(f->graph, f->output)->shape);
}

static Status check_exact(const Backend *be, const Fixture *f, const Trial *got, Error *err) {
    const size_t weight_bytes = graph_weight_count(f->graph) * sizeof(float);
    /* cuBLAS chooses its algorithm by the size of the batch. */
    if (be->host_memory && distance(got->inferred, got->regrouped, output_count(f)) != 0)
        return error_set(err, ERR_NUMERIC, "a sample's result depends on the batch around it");
    if (memcmp((const void *)got->gradients, (const void *)got->gradients_again, weight_bytes) != 0)
        return error_set(err, ERR_NUMERIC, "the same pass gave different gradients");
    if (!got->refused_nan) return error_set(err, ERR_NUMERIC, "a NaN was not cleanly refused");
    return OK;
}

static Status check_within(const char *what, double error, double tolerance, Error *err) {
    if (error <= tolerance) return OK;
    return error_set(err, ERR_NUMERIC, "%s: error %.2g, tolerance %.2g", what, error, tolerance);
}

static Status compare(const Backend *be, const Fixture *f, const Trial *got, const Trial *want,
                      ParityErrors *e, Error *err) {
    const bool fp32 = be->activation_type == TYPE_F32;
    const ParityErrors limit = fp32           ? fp32_tolerance
                               : f->has_kinks ? bf16_kink_tolerance
                                              : bf16_tolerance;
    const struct {
        const char *what;
        double error;
    } forward[] = {
        {"inference", array_error(got->inferred, want->inferred, output_count(f))},
        {"inference in a smaller batch",
         array_error(got->regrouped, want->inferred, output_count(f))},
        {"the output in training", array_error(got->output, want->output, output_count(f))},
        {"validation totals", totals_error(got->validation, want->validation, fp32)},
        {"training totals", totals_error(got->training, want->training, fp32)},
        {"the objective", number_error(got->gradients[0], want->gradients[0])},
    };
    for (size_t i = 0; i < COUNT_OF(forward); i++) {
        e->outputs = fmax(e->outputs, forward[i].error);
        TRY(check_within(forward[i].what, forward[i].error, limit.outputs, err));
    }
    const char *culprit = "";
    e->gradients = gradient_error(f->graph, got->gradients, want->gradients, &culprit);
    TRY(error_prefix(err, check_within(culprit, e->gradients, limit.gradients, err), "gradients"));
    TRY(check_within("the gradient's norm", number_error(got->gradient_norm, want->gradient_norm),
                     limit.gradients, err));
    e->steps = fmax(change_error(f, got->trained, want->trained),
                    change_error(f, got->averaged, want->averaged));
    TRY(check_within("optimiser steps", e->steps, limit.steps, err));
    return check_exact(be, f, got, err);
}

static void raise_errors(ParityErrors *worst, ParityErrors e) {
    worst->outputs = fmax(worst->outputs, e.outputs);
    worst->gradients = fmax(worst->gradients, e.gradients);
    worst->steps = fmax(worst->steps, e.steps);
}

static Status run_reference(const ParityRun *run, const Fixture *f, Trial *want, Error *err) {
    const TrialSetup setup = {{.max_batch = f->n, .unfused = true, .separate_buffers = true},
                              optimizers[run->variant],
                              run->steps};
    Backend *be;
    TRY(backend_open(&(BackendOptions){.device = "portable"}, &be, err));
    const Status status = trial_run(be, f, &setup, want, err);
    backend_close(be);
    return status;
}

static Status run_all(const ParityRun *run, const Fixture *f, ParityErrors *worst, Error *err) {
    const bool shared = run->variant == PARITY_ACCUMULATE;
    const TrialSetup setup = {{.max_batch = f->n + (shared ? 2 : 0), .separate_buffers = !shared},
                              optimizers[run->variant],
                              run->steps};
    Trial want = {0};
    Status status = run_reference(run, f, &want, err);
    for (int i = 0; status == OK && i < run->backend_count; i++) {
        Backend *be = run->backends[i];
        Trial got;
        ParityErrors errors = {0};
        status = trial_run(be, f, &setup, &got, err);
        if (status == OK) status = compare(be, f, &got, &want, &errors, err);
        error_prefix(err, status, "%s", be->description);
        raise_errors(worst, errors);
        trial_free(&got);
    }
    trial_free(&want);
    return status;
}

/* Rounding can put a value on the other side of a kink, which changes its gradient entirely. That
 * is rare and its effect small, so a near miss of that sort earns new data; a fault would miss
 * again. */
static bool may_be_a_kink(const Fixture *f, ParityErrors e) {
    return f->has_kinks &&
           (e.gradients > fp32_tolerance.gradients || e.steps > fp32_tolerance.steps) &&
           e.gradients < 0.5 && e.steps < 0.5;
}

Status parity_check(const ParityRun *run, const OpCase *c, ParityErrors *worst, Error *err) {
    Status status = OK;
    ParityErrors errors = {0};
    bool again = true;
    for (uint64_t seed = 1; again && seed <= KINK_SEEDS; seed++) {
        Fixture f;
        errors = (ParityErrors){0};
        status = fixture_build(c, seed, run->variant == PARITY_ACCUMULATE, &f, err);
        if (status == OK) status = run_all(run, &f, &errors, err);
        again = status == ERR_NUMERIC && may_be_a_kink(&f, errors);
        fixture_free(&f);
    }
    raise_errors(worst, errors);
    return error_prefix(err, status, "%s (%s)", c->name,
                        run->variant == PARITY_WRITE ? "writing, AdamW" : "accumulating, SGD");
}

static Status compare_initialization(Backend *be, const Fixture *f, Error *err) {
    const uint64_t seed = 0xFEDCBA9876543210u;
    const size_t count = graph_weight_count(f->graph);
    Network *net;
    TRY(network_create(be, f->graph, &(NetworkOptions){NETWORK_TRAIN, f->n}, &net, err));
    float *drawn = floats_allocate(count);
    network_initialize(net, seed);
    graph_initialize(f->graph, seed, f->weights);
    Status status = network_get_weights(net, drawn, err);
    if (status == OK)
        status = check_within("first weights", array_error(drawn, f->weights, count), 1e-5, err);
    free(drawn);
    network_free(net);
    return status;
}

Status parity_check_initialization(Backend *be, Error *err) {
    static const OpCase every_kind = {
        "initialization",
        3,
        {{OP_VARIABLE, .shape = {5, 1, 21}},
         {OP_LINEAR, .in = {1}, .channels = 19, .bias = true},
         {OP_BATCHNORM, .in = {2}}},
    };
    Fixture f;
    Status status = fixture_build(&every_kind, 1, false, &f, err);
    if (status == OK) status = compare_initialization(be, &f, err);
    fixture_free(&f);
    return status;
}
