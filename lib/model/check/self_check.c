#include "model/check/self_check.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "model/check/reference.h"

/* Rounding can put a value on the other side of a ReLU's kink, which in a narrow layer changes a
 * gradient by much. That is rare, so a miss earns another trial; a fault misses every time. */
enum { TRIALS = 4, TIMED_ROUNDS = 5 };
static const double ROUND_S = 0.02, TIMING_S = 0.3;

typedef struct {
    double outputs, gradients;
} Tolerance;

static const Tolerance BF16_TOLERANCE = {0.02, 0.05}, FP32_TOLERANCE = {1e-3, 5e-3};
/* Between two passes on one device, whose sums may be added in another order. */
static const double REPEAT_TOLERANCE = 1e-3;

struct SelfCheck {
    SelfCheckOptions options; /* With the graph below. */
    Graph *graph;
    Reference references[TRIALS]; /* Each is opened when it is first needed. */
};

bool self_check_is_wanted(const Backend *backend) {
    const char *setting = getenv("PLYKILN_CUDA_CHECK");
    return !backend->host_memory && !(setting && strcmp(setting, "off") == 0);
}

/* Dropout would make the copies of a position differ. At this rate its kernels run, and keep all.
 */
static Status copy_without_dropout(const Graph *graph, Graph *copy, Error *err) {
    for (NodeId id = 1, added; id <= graph_node_count(graph); id++) {
        const Node *node = graph_node(graph, id);
        NodeSpec spec = node->spec;
        if (spec.op == OP_DROPOUT) spec.rate = MIN(spec.rate, 1e-12f);
        TRY(graph_add(copy, &spec, &added, err));
        if (node->output) graph_mark_output(copy, id);
        if (node->params[0] && graph_param(graph, node->params[0])->frozen) graph_freeze(copy, id);
    }
    return OK;
}

Status self_check_create(const SelfCheckOptions *options, SelfCheck **out, Error *err) {
    *out = NULL;
    SelfCheck *check = calloc(1, sizeof *check);
    if (!check) return error_no_memory(err);
    Status status = graph_create(&check->graph, err);
    if (status == OK) status = copy_without_dropout(options->graph, check->graph, err);
    check->options = *options;
    check->options.graph = check->graph;
    if (status == OK)
        *out = check;
    else
        self_check_free(check);
    return status;
}

void self_check_free(SelfCheck *check) {
    if (!check) return;
    for (int i = 0; i < TRIALS; i++) reference_close(&check->references[i]);
    graph_free(check->graph);
    free(check);
}

static Status run_pass(const Reference *r, Network *net, int rows, PassResults *out, Error *err) {
    network_set_weights(net, r->weights);
    return pass_results_compute(net, r->options->graph, r->options->network.mode, r->batch, rows,
                                out, err);
}

/* The second pass is a replayed graph, and adds to the first one's gradients. A race that another
 * trial might not show makes it differ. */
static Status check_repeats(const Reference *r, Network *net, const PassResults *first,
                            Error *err) {
    const Graph *graph = r->options->graph;
    PassResults second = {0};
    Status status = run_pass(r, net, r->rows, &second, err);
    for (size_t i = 0; status == OK && second.gradients && i < graph_weight_count(graph); i++)
        second.gradients[i] -= first->gradients[i];
    const Expectation same = {first, NULL, REPEAT_TOLERANCE, REPEAT_TOLERANCE};
    if (status == OK)
        status = error_prefix(err, pass_results_compare(graph, &second, &same, err),
                              "a pass differs when it is repeated");
    pass_results_free(&second);
    return status;
}

static Status compare_with_cpu(Reference *r, const Backend *backend, const PassResults *got,
                               Error *err) {
    const bool bf16 = backend->activation_type == TYPE_BF16;
    const Tolerance limit = bf16 ? BF16_TOLERANCE : FP32_TOLERANCE;
    Expectation expected = {&r->want, r->sources, limit.outputs, limit.gradients};
    const Status status = pass_results_compare(r->options->graph, got, &expected, err);
    if (status == OK || !bf16) return status;
    /* It may be that this net is one that magnifies rounding. */
    if (!r->rounded.outputs) TRY(reference_round(r, err));
    expected.rounded = &r->rounded;
    return pass_results_compare(r->options->graph, got, &expected, err);
}

/* A search also runs smaller batches, for which other kernels are chosen. */
static Status check_single_row(Reference *r, const Backend *backend, Network *net, Error *err) {
    PassResults got = {0};
    Status status = run_pass(r, net, 1, &got, err);
    if (status == OK) status = compare_with_cpu(r, backend, &got, err);
    pass_results_free(&got);
    return status;
}

/* Sets *final if another trial could not change the verdict. */
static Status run_trial(Reference *r, const Backend *backend, Network *net, bool *final,
                        Error *err) {
    PassResults got = {0};
    Status status = run_pass(r, net, r->rows, &got, err);
    if (status == OK) status = compare_with_cpu(r, backend, &got, err);
    *final = status != ERR_NUMERIC;
    /* A miss that does not repeat is a race, which a lucky next trial must not excuse. */
    if (!*final) *final = check_repeats(r, net, &got, &(Error){0}) != OK;
    if (status == OK) status = check_repeats(r, net, &got, err);
    if (status == OK && r->options->network.mode == NETWORK_INFER)
        status = check_single_row(r, backend, net, err);
    pass_results_free(&got);
    return status;
}

/* The best of a few rounds, each long enough to keep the device's queue full. */
static Status time_pass(const Reference *r, Network *net, double *pass_s, Error *err) {
    const double end_s = clock_now_s() + TIMING_S;
    *pass_s = INFINITY;
    for (int round = 0; round < TIMED_ROUNDS && (round == 0 || clock_now_s() < end_s); round++) {
        const int passes = 1 + (int)MIN(ROUND_S / *pass_s, 1000);
        const double start_s = clock_now_s();
        for (int i = 0; i < passes; i++)
            network_backprop(net, r->batch, r->rows, (Noise){0}, false);
        TRY(network_sync(net, err));
        *pass_s = MIN(*pass_s, (clock_now_s() - start_s) / passes);
    }
    return OK;
}

Status self_check_run(SelfCheck *check, Backend *backend, double *pass_s, Error *err) {
    Status status = OK;
    bool final = false;
    for (int i = 0; i < TRIALS && !final; i++) {
        Reference *reference = &check->references[i];
        if (!reference->options) TRY(reference_open(reference, &check->options, (uint64_t)i, err));
        assert(reference->options);
        Network *net;
        TRY(network_create(backend, check->graph, &check->options.network, &net, err));
        status = run_trial(reference, backend, net, &final, err);
        if (status == OK && pass_s) status = time_pass(reference, net, pass_s, err);
        network_free(net);
    }
    return status;
}

Status self_check_explain(Status status, const Backend *backend, Error *err) {
    if (status != ERR_NUMERIC) return status;
    const bool fused = backend->fitting & ~backend->general;
    return error_set(err, ERR_DEVICE,
                     "%s disagrees with the CPU: %s. Try %s, and report this with the archive that "
                     "scripts/gpu-check makes",
                     backend->description, err->message,
                     fused ? "PLYKILN_CUDA_KERNELS=general" : "--device cpu");
}

Status self_check_once(const SelfCheckOptions *options, Backend *backend, Error *err) {
    if (!self_check_is_wanted(backend)) return OK;
    SelfCheck *check;
    TRY(self_check_create(options, &check, err));
    const Status status = self_check_run(check, backend, NULL, err);
    self_check_free(check);
    return self_check_explain(status, backend, err);
}
