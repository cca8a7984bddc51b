#include "nn/schedule.h"

#include <stdlib.h>

#include "nn/op.h"

typedef struct {
    bool needed;
    NodeId value; /* Itself, or the earlier node that it merely passes on. */
    int readers;  /* Of a value. */
    Step step;    /* The step that ends here. No node: there is none. */
} NodeState;

typedef struct {
    const Graph *graph;
    const NetworkOptions *options;
    NodeState *nodes; /* By id. Entry 0 absorbs absent inputs. */
    NodeId *storage;
} Scheduler;

static void mark_needed(Scheduler *s) {
    for (NodeId id = graph_node_count(s->graph); id >= 1; id--) {
        const Node *node = graph_node(s->graph, id);
        const bool wanted_loss = op_of(node->spec.op)->loss && s->options->mode != NETWORK_INFER;
        s->nodes[id].needed |= node->output || wanted_loss;
        for (int i = 0; s->nodes[id].needed && i < NODE_MAX_INPUTS; i++)
            s->nodes[node->spec.in[i]].needed = true;
    }
}

static bool changes_nothing(const Scheduler *s, const Node *node) {
    const NodeSpec *spec = &node->spec;
    if (spec->op == OP_RESHAPE)
        return shape_equal(node->shape, graph_node(s->graph, spec->in[0])->shape);
    if (spec->op == OP_DROPOUT) return spec->rate == 0 || s->options->mode != NETWORK_TRAIN;
    return spec->op == OP_ACTIVATION && spec->activation == ACT_NONE;
}

static void trace_value(Scheduler *s, NodeId id) {
    const Node *node = graph_node(s->graph, id);
    const NodeId *in = node->spec.in;
    const bool passes_on = changes_nothing(s, node);
    s->nodes[id].value = passes_on ? s->nodes[in[0]].value : id;
    s->storage[id] = passes_on || node->spec.op == OP_RESHAPE ? s->storage[in[0]] : id;
    s->nodes[s->nodes[id].value].readers += node->output;
    for (int i = 0; !passes_on && i < NODE_MAX_INPUTS; i++)
        s->nodes[s->nodes[in[i]].value].readers++;
}

/* The step that makes `input`, if nothing else reads it and its epilogue still has room. */
static Step *open_step(Scheduler *s, NodeId input, unsigned part) {
    NodeState *source = &s->nodes[s->nodes[input].value];
    Step *step = &source->step;
    if (source->readers != 1 || !step->node || step->activation != ACT_NONE) return NULL;
    if (part == FUSES_RESIDUAL && step->residual) return NULL;
    const NodeSpec *spec = &graph_node(s->graph, step->node)->spec;
    /* Backward runs twice over dy for these, and an epilogue would change it in between. */
    if (spec->in[1] && s->storage[spec->in[0]] == s->storage[spec->in[1]]) return NULL;
    return op_of(spec->op)->fuses & part ? step : NULL;
}

static Step *fuse_sum(Scheduler *s, const NodeSpec *sum) {
    const NodeId a = sum->in[0], b = sum->in[1];
    if (!shape_equal(graph_node(s->graph, a)->shape, graph_node(s->graph, b)->shape)) return NULL;
    Step *from_a = open_step(s, a, FUSES_RESIDUAL), *from_b = open_step(s, b, FUSES_RESIDUAL);
    /* The later one, so that the order of work changes least. */
    Step *step = from_a && (!from_b || from_a->result > from_b->result) ? from_a : from_b;
    if (step) step->residual = step == from_a ? b : a;
    return step;
}

static Step *fuse_activation(Scheduler *s, const NodeSpec *spec) {
    if (s->options->mode == NETWORK_TRAIN && activation_needs_input(spec->activation)) return NULL;
    Step *step = open_step(s, spec->in[0], FUSES_ACTIVATION);
    if (step) step->activation = spec->activation;
    return step;
}

/* Only where backward reads the activation's input, as its output is then never stored. */
static Step *fuse_dropout(Scheduler *s, NodeId id) {
    Step *step = open_step(s, graph_node(s->graph, id)->spec.in[0], FUSES_DROPOUT);
    if (!step || step->dropout) return NULL;
    if (!activation_needs_input(graph_node(s->graph, step->node)->spec.activation)) return NULL;
    step->dropout = id;
    return step;
}

static Step *fuse(Scheduler *s, NodeId id) {
    const NodeSpec *spec = &graph_node(s->graph, id)->spec;
    if (s->options->unfused) return NULL;
    switch (spec->op) {
    case OP_ADD: return fuse_sum(s, spec);
    case OP_ACTIVATION: return fuse_activation(s, spec);
    case OP_DROPOUT: return fuse_dropout(s, id);
    default: return NULL;
    }
}

static void offer_bias_sum(Scheduler *s, Step *step) {
    const NodeSpec *spec = &graph_node(s->graph, step->node)->spec;
    if (s->options->unfused || (spec->op != OP_ACTIVATION && spec->op != OP_DROPOUT)) return;
    Step *matmul = open_step(s, spec->in[0], FUSES_BIAS_SUM);
    if (!matmul) return;
    step->sums_bias_of = matmul->node;
    matmul->bias_summed_by = step->node;
}

/* A fused step moves to the place of its last node, where the residual is sure to exist. */
static void place_step(Scheduler *s, NodeId id) {
    Step *earlier = fuse(s, id), *step = &s->nodes[id].step;
    *step = earlier ? *earlier : (Step){.node = id};
    step->result = id;
    if (earlier)
        *earlier = (Step){0};
    else
        offer_bias_sum(s, step);
}

static void build(Scheduler *s, Schedule *out) {
    const int count = graph_node_count(s->graph);
    mark_needed(s);
    for (NodeId id = 1; id <= count; id++)
        if (s->nodes[id].needed) trace_value(s, id);
    for (NodeId id = 1; id <= count; id++)
        if (s->storage[id] == id) place_step(s, id);
    for (NodeId id = 1; id <= count; id++)
        if (s->nodes[id].step.node) out->steps[out->count++] = s->nodes[id].step;
}

Status schedule_build(const Graph *graph, const NetworkOptions *options, Schedule *out,
                      Error *err) {
    const size_t slots = (size_t)graph_node_count(graph) + 1;
    *out =
        (Schedule){.steps = calloc(slots, sizeof(Step)), .storage = calloc(slots, sizeof(NodeId))};
    Scheduler s = {graph, options, calloc(slots, sizeof(NodeState)), out->storage};
    const bool allocated = out->steps && out->storage && s.nodes;
    if (allocated)
        build(&s, out);
    else
        schedule_free(out);
    free(s.nodes);
    return allocated ? OK : error_no_memory(err);
}

void schedule_free(Schedule *schedule) {
    free(schedule->steps);
    free(schedule->storage);
    *schedule = (Schedule){0};
}
