#include "engine/fhe/plan.h"

#include <math.h>
#include <stdlib.h>

#include "engine/fhe/clear.h"

enum { MAX_WEIGHTS = 1 << 22 };

/* Below this a polynomial's curvature is rounded up, since its root divides the value. */
static const double least_curvature = 1e-5;

typedef struct {
    FhePlan *plan;
    const Graph *graph;
    const float *weights;
    Affine *values; /* By node: what it is in terms of the stages. */
    Error *err;
} Compiler;

static Status refuse(const Compiler *c, const char *why) {
    return error_set(c->err, ERR_UNSUPPORTED, "%s", why);
}

static const float *parameter(const Compiler *c, const Node *node, int index) {
    return node->params[index] ? c->weights + graph_param(c->graph, node->params[index])->offset
                               : NULL;
}

/* Moves *affine into a new stage, and leaves in its place that stage's value. */
static Status add_stage(Compiler *c, StageKind kind, NodeId node, Affine *affine) {
    FhePlan *plan = c->plan;
    if (plan->stage_count == FHE_PLAN_MAX_STAGES) return refuse(c, "the net has too many layers");
    if (kind == STAGE_LINEAR && affine->term_count == 0)
        return refuse(c, "it does not depend on the position");
    Stage *stage = &plan->stages[plan->stage_count];
    *stage = (Stage){kind, node, affine->channels, 0, *affine};
    for (int t = 0; t < affine->term_count; t++)
        stage->depth = MAX(stage->depth, plan->stages[affine->terms[t].source].depth + 1);
    if (kind == STAGE_PRODUCT) stage->depth = stage[-1].depth + 1;
    *affine = (Affine){0};
    return affine_identity(plan->stage_count++, stage->channels, affine, c->err);
}

/* The first value that a node reads from the client's side becomes the encrypted input. */
static Status fetch(Compiler *c, NodeId id, Affine **out) {
    *out = &c->values[id];
    if ((*out)->bias) return OK;
    const Shape shape = graph_node(c->graph, id)->shape;
    if (c->plan->stage_count > 0) return refuse(c, "only one of the encoder's tensors can be used");
    if (shape.h * shape.w != 1 && (shape.h != SIDE || shape.w != SIDE))
        return refuse(c, "its input is neither a board nor a vector");
    if (shape.c > FHE_PLAN_MAX_CHANNELS) return refuse(c, "its input has too many channels");
    c->plan->many_boards = shape.h == 1;
    TRY(affine_constant(shape.c, *out, c->err));
    return add_stage(c, STAGE_INPUT, id, *out);
}

static Status add_input(Compiler *c, NodeId id, Affine *sum) {
    Affine *input = NULL;
    TRY(fetch(c, id, &input));
    if (input->channels != sum->channels) return refuse(c, "it moves values between channels");
    return affine_add(sum, input, c->err);
}

static Status compile_product(Compiler *c, const Node *node, Affine *out) {
    const int kernel = node->spec.op == OP_CONV ? node->spec.kernel : 1;
    if (node->spec.op == OP_CONV &&
        (node->spec.stride != 1 || kernel > FHE_PLAN_MAX_KERNEL ||
         (kernel > 1 && node->shape.h == 1) || 2 * node->spec.padding + 1 != kernel))
        return refuse(c, "a convolution must keep the board's size, with a kernel of 1, 3 or 5");
    Affine *x = NULL;
    TRY(fetch(c, node->spec.in[0], &x));
    if (!affine_only_scales(x)) TRY(add_stage(c, STAGE_LINEAR, node->spec.in[0], x));
    return affine_convolve(x, node->shape.c, kernel, parameter(c, node, 0), parameter(c, node, 1),
                           out, c->err);
}

static void apply_norm(const Compiler *c, const Node *node, Affine *x) {
    const float *gain = parameter(c, node, 0), *bias = parameter(c, node, 1);
    const float *mean = parameter(c, node, 2), *variance = parameter(c, node, 3);
    for (int i = 0; i < x->channels; i++) {
        const double factor = gain[i] / sqrt((double)variance[i] + node->spec.epsilon);
        affine_rescale(x, i, factor, bias[i] - factor * mean[i]);
    }
}

static double curvature(const float *a, int channel) {
    return copysign(fmax(fabsf(a[channel]), least_curvature), a[channel]);
}

/* With u = sqrt|a| x, x + a (x^2 - 1) is sign(a) u (u + sign(a) / sqrt|a|) - a: one product, whose
 * constants all fold into the linear stages around it. A plain square has no `a`. */
static Status apply_quadratic(Compiler *c, NodeId id, const float *a, Affine *x) {
    const int channels = x->channels;
    for (int i = 0; a && i < channels; i++) affine_rescale(x, i, sqrt(fabs(curvature(a, i))), 0);
    TRY(add_stage(c, STAGE_LINEAR, id, x));
    affine_free(x);
    TRY(affine_constant(channels, x, c->err));
    for (int i = 0; a && i < channels; i++)
        affine_rescale(x, i, 0, copysign(1 / sqrt(fabs(curvature(a, i))), a[i]));
    TRY(add_stage(c, STAGE_PRODUCT, id, x));
    for (int i = 0; a && i < channels; i++)
        affine_rescale(x, i, copysign(1, a[i]), -curvature(a, i));
    return OK;
}

static Status check_supported(const Compiler *c, const Node *node) {
    const NodeSpec *spec = &node->spec;
    switch (spec->op) {
    case OP_CONV:
    case OP_LINEAR:
    case OP_PARAMETER:
    case OP_BATCHNORM:
    case OP_POLYNOMIAL:
    case OP_ADD:
    case OP_RESHAPE:
    case OP_DROPOUT: break;
    case OP_ACTIVATION:
        if (spec->activation == ACT_SQUARE) break;
        return error_set(c->err, ERR_UNSUPPORTED,
                         "%s is not a polynomial; use polynomial or square",
                         activation_name(spec->activation));
    default:
        return error_set(c->err, ERR_UNSUPPORTED, "%s has no encrypted form", op_name(spec->op));
    }
    const bool is_board = node->shape.h == SIDE && node->shape.w == SIDE;
    if (!is_board && node->shape.h * node->shape.w != 1)
        return refuse(c, "it is neither a board nor a vector");
    if (c->plan->stage_count > 0 && is_board == c->plan->many_boards && spec->op != OP_PARAMETER)
        return refuse(c, "boards and vectors cannot be mixed");
    return node->shape.c <= FHE_PLAN_MAX_CHANNELS ? OK : refuse(c, "it has too many channels");
}

static Status compile_node(Compiler *c, NodeId id) {
    const Node *node = graph_node(c->graph, id);
    const OpKind op = node->spec.op;
    Affine *out = &c->values[id];
    TRY(check_supported(c, node));
    if (op == OP_CONV || op == OP_LINEAR) return compile_product(c, node, out);
    TRY(affine_constant(node->shape.c, out, c->err));
    if (op == OP_PARAMETER) {
        for (size_t i = 0; i < (size_t)CELLS * out->channels; i++)
            out->bias[i] = parameter(c, node, 0)[i % shape_count(node->shape)];
        return OK;
    }
    TRY(add_input(c, node->spec.in[0], out));
    if (op == OP_ADD) return add_input(c, node->spec.in[1], out);
    if (op == OP_BATCHNORM) apply_norm(c, node, out);
    if (op == OP_POLYNOMIAL || op == OP_ACTIVATION)
        return apply_quadratic(c, id, parameter(c, node, 0), out);
    return OK;
}

/* Whether the node is, or only reshapes, a tensor of the encoder's. */
static bool is_before_weights(const Graph *graph, NodeId id) {
    const NodeSpec *spec = &graph_node(graph, id)->spec;
    return spec->op == OP_INPUT || spec->op == OP_PLANES || spec->op == OP_CAST ||
           (spec->op == OP_RESHAPE && is_before_weights(graph, spec->in[0]));
}

static Status name_node(const Compiler *c, NodeId id, Status status) {
    return error_prefix(c->err, status, "node '%s' cannot run encrypted",
                        graph_node(c->graph, id)->spec.name);
}

/* The earliest node from which the client can work this one out by itself. */
static NodeId handover_for(const Graph *graph, NodeId id) {
    while (clear_can_finish(graph_node(graph, id))) id = graph_node(graph, id)->spec.in[0];
    return id;
}

/* All heads must have the same handover. If they do not, *stray is an earlier one. */
static NodeId find_last_encrypted(const Graph *graph, NodeId *stray) {
    NodeId last = 0;
    for (NodeId head = 1; head <= graph_node_count(graph); head++) {
        if (!graph_node(graph, head)->output) continue;
        const NodeId own = handover_for(graph, head);
        if (last && own != last) *stray = MIN(own, last);
        last = MAX(last, own);
    }
    return last;
}

static Status compile_nodes(Compiler *c) {
    NodeId stray = 0;
    const NodeId last = find_last_encrypted(c->graph, &stray);
    if (!last) return refuse(c, "the net has no output");
    /* A stray head comes second, since a node with no encrypted form is the deeper fault. */
    for (NodeId id = 1; id <= last; id++)
        if (!is_before_weights(c->graph, id)) TRY(name_node(c, id, compile_node(c, id)));
    if (stray)
        return name_node(c, stray, refuse(c, "the heads must read slices of one last layer"));
    if (!c->values[last].bias) return name_node(c, last, refuse(c, "the net has no weights"));
    return name_node(c, last, add_stage(c, STAGE_LINEAR, last, &c->values[last]));
}

Status fhe_plan_compile(const Graph *graph, const float *weights, FhePlan *plan, Error *err) {
    *plan = (FhePlan){.graph = graph};
    if (graph_weight_count(graph) > MAX_WEIGHTS)
        return error_set(err, ERR_LIMIT, "a net of over %d weights cannot run encrypted",
                         MAX_WEIGHTS);
    const int nodes = graph_node_count(graph);
    float *zeros = weights ? NULL : calloc(graph_weight_count(graph) + 1, sizeof *zeros);
    Compiler c = {plan, graph, weights ? weights : zeros, calloc(nodes + 1, sizeof(Affine)), err};
    const Status status = c.weights && c.values ? compile_nodes(&c) : error_no_memory(err);
    for (int id = 0; c.values && id <= nodes; id++) affine_free(&c.values[id]);
    free(c.values);
    free(zeros);
    return status;
}

void fhe_plan_free(FhePlan *plan) {
    for (int i = 0; i < plan->stage_count; i++) affine_free(&plan->stages[i].affine);
    plan->stage_count = 0;
}
