/* Whether one model computes all that another does: the test before a net is written in a format
 * that holds weights and no graph. */
#include <string.h>

#include "model/model_internal.h"

static bool same_encoding(const Encoder *a, const Encoder *b) {
    bool same = a->from_white == b->from_white && a->input_count >= b->input_count;
    for (int i = 0; same && i < b->input_count; i++) {
        const EncoderInput *x = &a->inputs[i], *y = &b->inputs[i];
        same = x->kind == y->kind && x->size == y->size && x->group_count == y->group_count &&
               memcmp(x->groups, y->groups, (size_t)y->group_count * sizeof(int)) == 0;
    }
    return same;
}

static const char *name_of(const Model *model, NodeId id) {
    return id ? graph_node(model_graph(model), id)->spec.name : "";
}

static bool has_node(const Model *model, const Model *pattern, const Node *wanted) {
    const NodeId id = graph_find_node(model_graph(model), wanted->spec.name);
    if (!id) return false;
    const Node *node = graph_node(model_graph(model), id);
    const NodeSpec *a = &node->spec, *b = &wanted->spec;
    for (int i = 0; i < NODE_MAX_INPUTS; i++)
        if (strcmp(name_of(model, a->in[i]), name_of(pattern, b->in[i])) != 0) return false;
    return a->op == b->op && shape_equal(node->shape, wanted->shape) && a->bias == b->bias &&
           a->activation == b->activation && a->kernel == b->kernel && a->stride == b->stride &&
           a->padding == b->padding && a->axis == b->axis && a->start == b->start &&
           a->maximum == b->maximum && a->heads == b->heads;
}

static bool has_head(const Model *model, const Model *pattern, const Head *wanted) {
    for (const Head *head = model->heads; head < model->heads + model->head_count; head++)
        if (head->type == wanted->type && head->role == wanted->role &&
            head->from_white == wanted->from_white &&
            strcmp(name_of(model, head->input), name_of(pattern, wanted->input)) == 0)
            return true;
    return false;
}

Status model_check_contains(const Model *model, const Model *pattern, Error *err) {
    if (!same_encoding(&model->encoder, &pattern->encoder))
        return error_set(err, ERR_UNSUPPORTED, "its [encoder] gives other inputs");
    const Graph *graph = model_graph(pattern);
    for (NodeId id = 1; id <= graph_node_count(graph); id++)
        if (!has_node(model, pattern, graph_node(graph, id)))
            return error_set(err, ERR_UNSUPPORTED, "its node '%s' is missing or different",
                             name_of(pattern, id));
    for (const Head *head = pattern->heads; head < pattern->heads + pattern->head_count; head++)
        if (!has_head(model, pattern, head))
            return error_set(err, ERR_UNSUPPORTED, "it has no %s head on '%s'", head->type->name,
                             name_of(pattern, head->input));
    return OK;
}
