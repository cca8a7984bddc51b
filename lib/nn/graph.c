#include "nn/graph.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "nn/op.h"

enum { MAX_NODES = 8192 };

/* Kernels may index the weights with an int. */
static const size_t max_weights = INT32_MAX;

/* Both arrays are indexed by id, so their first entry is unused. */
struct Graph {
    Node *nodes;
    Param *params;
    int node_count, param_count;
    size_t node_capacity, param_capacity;
    size_t weight_count;
};

Status graph_create(Graph **out, Error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return error_no_memory(err);
    (*out)->weight_count = WEIGHT_BLOCK; /* The gradients' first block holds the objective. */
    return OK;
}

void graph_free(Graph *graph) {
    if (!graph) return;
    for (NodeId id = 1; id <= graph->node_count; id++) free((char *)graph->nodes[id].spec.name);
    free(graph->nodes);
    free(graph->params);
    free(graph);
}

static Status make_room(Graph *graph, Error *err) {
    if (graph->node_count == MAX_NODES)
        return error_set(err, ERR_LIMIT, "a graph holds at most %d nodes", MAX_NODES);
    const size_t nodes = (size_t)graph->node_count + 2;
    const size_t params = (size_t)graph->param_count + NODE_MAX_PARAMS + 1;
    TRY(array_reserve(&graph->nodes, &graph->node_capacity, nodes, sizeof(Node), err));
    return array_reserve(&graph->params, &graph->param_capacity, params, sizeof(Param), err);
}

static unsigned result_kind(const Node *node) {
    if (op_of(node->spec.op)->loss) return 0;
    if (node->spec.op == OP_SCORES) return TAKES_SCORES;
    if (node->spec.op != OP_INPUT) return TAKES_ACTIVATION;
    const ElementType type = node->spec.type;
    return type == TYPE_F32 ? TAKES_F32 : type == TYPE_I16 ? TAKES_I16 : TAKES_U64;
}

static const char *kind_text(unsigned kind) {
    if (kind & TAKES_ACTIVATION) return "a layer's result";
    if (kind & TAKES_SCORES) return "a list of scores";
    if (kind & TAKES_I16) return "an input of indices";
    if (kind & TAKES_F32) return "an input of floats";
    return kind & TAKES_U64 ? "an input of bit sets" : "a loss";
}

static Status find_input(const Graph *graph, Definition *d, int i, Error *err) {
    const Op *op = op_of(d->spec.op);
    const unsigned takes = op->takes[i];
    const NodeId id = d->spec.in[i];
    if (id == 0 && (takes == 0 || takes & TAKES_NOTHING)) return OK;
    if (id == 0) return error_set(err, ERR_FORMAT, "%s lacks its input %d", op->name, i + 1);
    if (takes == 0) return error_set(err, ERR_FORMAT, "too many inputs for %s", op->name);
    if (id < 0 || id > graph->node_count)
        return error_set(err, ERR_FORMAT, "input %d is not an earlier node", i + 1);
    d->in[i] = &graph->nodes[id];
    const unsigned kind = result_kind(d->in[i]);
    if (kind & takes) return OK;
    return error_set(err, ERR_FORMAT, "%s needs %s, but '%s' is %s", op->name, kind_text(takes),
                     d->in[i]->spec.name, kind_text(kind));
}

static Status check_weights(const Graph *graph, const Definition *d, Error *err) {
    size_t total = graph->weight_count;
    for (int slot = 0; slot < NODE_MAX_PARAMS; slot++)
        total += whole_weight_blocks(d->params[slot].count);
    if (total > max_weights)
        return error_set(err, ERR_LIMIT, "it brings the net to %zu weights; the limit is %zu",
                         total, max_weights);
    if (!isfinite(d->spec.init.scale))
        return error_set(err, ERR_FORMAT, "its initial weights are not finite");
    return OK;
}

static Status define(const Graph *graph, Definition *d, Error *err) {
    const size_t name_length = strlen(d->spec.name);
    if (name_length == 0 || name_length >= NODE_NAME_SIZE)
        return error_set(err, ERR_FORMAT, "a name has 1 to %d characters", NODE_NAME_SIZE - 1);
    if (graph_find_node(graph, d->spec.name))
        return error_set(err, ERR_FORMAT, "that name is already taken");
    for (int i = 0; i < NODE_MAX_INPUTS; i++) TRY(find_input(graph, d, i, err));
    const Op *op = op_of(d->spec.op);
    TRY(op->define(d, err));
    if (!op->loss) TRY(check_shape(d->shape, err));
    return check_weights(graph, d, err);
}

static ParamId append_param(Graph *graph, Param param, NodeId owner) {
    param.node = owner;
    param.offset = graph->weight_count;
    graph->weight_count += whole_weight_blocks(param.count);
    graph->params[++graph->param_count] = param;
    return graph->param_count;
}

static Status append_node(Graph *graph, const Definition *d, Error *err) {
    Node node = {.spec = d->spec, .shape = d->shape};
    node.spec.name = strdup(d->spec.name);
    if (!node.spec.name) return error_no_memory(err);
    const NodeId id = ++graph->node_count;
    for (int slot = 0; slot < NODE_MAX_PARAMS; slot++)
        if (d->params[slot].count) node.params[slot] = append_param(graph, d->params[slot], id);
    graph->nodes[id] = node;
    return OK;
}

Status graph_add(Graph *graph, const NodeSpec *spec, NodeId *out, Error *err) {
    Definition d = {.spec = *spec};
    *out = 0;
    Status status = make_room(graph, err);
    if (status == OK) status = define(graph, &d, err);
    if (status == OK) status = append_node(graph, &d, err);
    if (status != OK) return error_prefix(err, status, "node '%s'", d.spec.name);
    *out = graph->node_count;
    return OK;
}

void graph_mark_output(Graph *graph, NodeId id) {
    assert(result_kind(graph_node(graph, id)) & (TAKES_ACTIVATION | TAKES_SCORES));
    graph->nodes[id].output = true;
}

void graph_unmark_output(Graph *graph, NodeId id) { graph->nodes[id].output = false; }

void graph_freeze(Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    for (int slot = 0; slot < NODE_MAX_PARAMS; slot++)
        if (node->params[slot]) graph->params[node->params[slot]].frozen = true;
}

int graph_node_count(const Graph *graph) { return graph->node_count; }
int graph_param_count(const Graph *graph) { return graph->param_count; }
size_t graph_weight_count(const Graph *graph) { return graph->weight_count; }

const Node *graph_node(const Graph *graph, NodeId id) {
    assert(id >= 1 && id <= graph->node_count);
    return &graph->nodes[id];
}

const Param *graph_param(const Graph *graph, ParamId id) {
    assert(id >= 1 && id <= graph->param_count);
    return &graph->params[id];
}

NodeId graph_find_node(const Graph *graph, const char *name) {
    for (NodeId id = 1; id <= graph->node_count; id++)
        if (strcmp(graph->nodes[id].spec.name, name) == 0) return id;
    return 0;
}

ParamId graph_find_param(const Graph *graph, const char *name) {
    for (ParamId id = 1; id <= graph->param_count; id++)
        if (strcmp(graph->params[id].name, name) == 0) return id;
    return 0;
}

size_t graph_trainable_count(const Graph *graph) {
    size_t count = 0;
    for (ParamId id = 1; id <= graph->param_count; id++)
        if (param_is_trained(&graph->params[id])) count += graph->params[id].count;
    return count;
}

uint64_t graph_node_flops(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    const Op *op = op_of(node->spec.op);
    return op->flops ? op->flops(node, graph_node(graph, node->spec.in[0])) : 0;
}

uint64_t graph_flops(const Graph *graph) {
    uint64_t flops = 0;
    for (NodeId id = 1; id <= graph->node_count; id++) flops += graph_node_flops(graph, id);
    return flops;
}

void graph_initialize(const Graph *graph, uint64_t seed, float *weights) {
    memset(weights, 0, graph->weight_count * sizeof *weights);
    for (ParamId id = 1; id <= graph->param_count; id++) {
        const Param *param = &graph->params[id];
        for (uint32_t i = 0; i < param->count; i++)
            weights[param->offset + i] =
                init_from_bits(param->init, philox(seed, i, 0, (uint32_t)id, 0));
    }
}
