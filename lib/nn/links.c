/* On a GPU most ops are limited by memory, so a matmul does what it can of the passes on either
 * side of it. The steps stay, with their memory, and a kernel that cannot fuse runs them itself. */
#include "nn/links.h"

#include <stdlib.h>
#include <string.h>

#include "nn/op.h"

/* By storage node. */
typedef struct {
    Step *maker;
    int readers; /* The caller counts as one, for an output. */
    bool reaches_loss;
} Value;

typedef struct {
    Schedule *schedule;
    const Graph *graph;
    Value *values;
} Linker;

static const NodeSpec *spec_of(const Linker *l, const Step *step) {
    return &graph_node(l->graph, step->node)->spec;
}

static Value *value_of(const Linker *l, NodeId id) { return &l->values[l->schedule->storage[id]]; }

static Shape shape_of(const Linker *l, NodeId id) { return graph_node(l->graph, id)->shape; }

static bool is_op(const Linker *l, const Step *step, OpKind op) {
    return step && step->node && spec_of(l, step)->op == op;
}

static bool has_epilogue(const Step *step) {
    return step->residual || step->activation != ACT_NONE;
}

static bool learns(const Linker *l, const Step *step) {
    const ParamId weight = graph_node(l->graph, step->node)->params[0];
    return value_of(l, step->result)->reaches_loss && !graph_param(l->graph, weight)->frozen;
}

/* Drops the steps that have been merged away, and finds who makes and reads each value. */
static void survey(Linker *l) {
    Schedule *s = l->schedule;
    const int count = s->count;
    s->count = 0;
    for (int i = 0; i < count; i++)
        if (s->steps[i].node) s->steps[s->count++] = s->steps[i];
    memset(l->values, 0, ((size_t)graph_node_count(l->graph) + 1) * sizeof(Value));
    for (NodeId id = 1; id <= graph_node_count(l->graph); id++)
        value_of(l, id)->readers += graph_node(l->graph, id)->output;
    for (int i = s->count - 1; i >= 0; i--) {
        Step *step = &s->steps[i];
        Value *made = value_of(l, step->result);
        made->maker = step;
        made->reaches_loss |= op_of(spec_of(l, step)->op)->loss;
        for (int k = 0; k <= NODE_MAX_INPUTS; k++) {
            Value *read =
                value_of(l, k < NODE_MAX_INPUTS ? spec_of(l, step)->in[k] : step->residual);
            read->readers++;
            read->reaches_loss |= made->reaches_loss;
        }
    }
}

/* The step that makes an input, if it has the shape that is read and `readers` readers in all. */
static Step *maker_of(const Linker *l, const Step *step, int input, int readers) {
    const NodeId id = spec_of(l, step)->in[input];
    const Value *value = value_of(l, id);
    if (!id || !value->maker || !value->maker->node || value->readers != readers) return NULL;
    return shape_equal(shape_of(l, id), shape_of(l, value->maker->result)) ? value->maker : NULL;
}

/* The step just before, if it makes the first input, which then gets no gradient after this one's.
 */
static Step *adjacent_maker(const Linker *l, Step *step) {
    Step *maker = maker_of(l, step, 0, value_of(l, spec_of(l, step)->in[0])->readers);
    return maker && maker + 1 == step ? maker : NULL;
}

static bool is_spatial_conv(const Linker *l, const Step *step) {
    return is_op(l, step, OP_CONV) &&
           (spec_of(l, step)->kernel > 1 || spec_of(l, step)->stride > 1);
}

static bool touches(const Linker *l, const Step *step, const Value *value) {
    for (int k = 0; k < NODE_MAX_INPUTS; k++)
        if (value_of(l, spec_of(l, step)->in[k]) == value) return true;
    return value_of(l, step->result) == value || value_of(l, step->residual) == value;
}

/* `last` is the step that would apply the norm. Its dy has to last until the convolution's backward
 * pass, and may be the residual's gradient too, so no step in between may change that. */
static bool can_split(const Linker *l, const Step *norm, const Step *last) {
    const Step *conv = is_op(l, norm, OP_BATCHNORM) ? maker_of(l, norm, 0, 1) : NULL;
    if (!is_spatial_conv(l, conv) || has_epilogue(conv) || spec_of(l, conv)->bias) return false;
    if (!learns(l, conv) || !learns(l, norm)) return false;
    for (const Step *step = conv + 1; last->residual && step < last; step++)
        if (step->node && touches(l, step, value_of(l, last->residual))) return false;
    return value_of(l, last->result)->reaches_loss &&
           (last->activation == ACT_NONE || last->activation == ACT_RELU);
}

/* Squeeze-and-excitation: only a global mean and a product with a vector read the norm. */
static void merge_gate(Linker *l, Step *product) {
    Step *norm = maker_of(l, product, 0, 2);
    if (!can_split(l, norm, product) || has_epilogue(norm)) return;
    if (shape_positions(shape_of(l, spec_of(l, product)->in[1])) != 1) return;
    for (Step *pool = norm + 1; pool < product; pool++) {
        if (!is_op(l, pool, OP_POOL) || maker_of(l, pool, 0, 2) != norm) continue;
        if (spec_of(l, pool)->kernel != 0 || spec_of(l, pool)->maximum) return;
        product->norm = norm->node;
        product->pooled = pool->node;
        for (NodeId id = 1; id <= graph_node_count(l->graph); id++)
            if (l->schedule->storage[id] == norm->node)
                l->schedule->storage[id] = l->schedule->storage[spec_of(l, norm)->in[0]];
        *norm = *pool = (Step){0};
        return;
    }
}

static void merge_loss_activation(Linker *l, Step *loss) {
    Step *step = maker_of(l, loss, 0, 1);
    if (!is_op(l, step, OP_ACTIVATION) || step->sums_bias_of) return;
    const NodeSpec *spec = spec_of(l, step);
    if (spec_of(l, loss)->in[0] != step->node || activation_needs_input(spec->activation)) return;
    loss->input_activation = spec->activation;
    l->schedule->storage[step->node] = l->schedule->storage[spec->in[0]];
    *step = (Step){0};
}

static void merge(Linker *l, Step *step, bool training) {
    if (is_op(l, step, OP_SQUARED_ERROR)) merge_loss_activation(l, step);
    if (training && is_op(l, step, OP_MULTIPLY)) merge_gate(l, step);
    if (training && is_op(l, step, OP_BATCHNORM) && can_split(l, step, step))
        step->norm = step->node;
}

static void take_over(Step *step, Step *earlier) {
    step->before = earlier;
    earlier->forward_by = earlier->backward_by = step;
}

static void link_conv(const Linker *l, Step *conv) {
    Step *norm = adjacent_maker(l, conv);
    if (norm && norm->norm && !conv->residual && value_of(l, conv->result)->reaches_loss)
        take_over(conv, norm);
}

static void link_gelu(const Linker *l, Step *gelu) {
    Step *linear = maker_of(l, gelu, 0, 1);
    if (!is_op(l, linear, OP_LINEAR) || linear + 1 != gelu || has_epilogue(linear)) return;
    linear->after = gelu;
    gelu->forward_by = linear;
}

static void link_linear(const Linker *l, Step *linear) {
    const Value *x = value_of(l, spec_of(l, linear)->in[0]);
    Step *maker = x->readers == 1 ? x->maker : NULL;
    if (is_op(l, maker, OP_EMBEDDING)) {
        linear->input_activation = maker->activation;
        maker->activation_undone = true;
    } else if (is_op(l, maker, OP_ACTIVATION) && maker->forward_by &&
               maker == adjacent_maker(l, linear)) {
        linear->before = maker;
        maker->backward_by = linear;
    }
}

static void link_bias_sum(const Linker *l, Step *step, Step *linear) {
    if (!is_op(l, linear, OP_LINEAR) || linear->activation != ACT_NONE) return;
    if (!value_of(l, step->result)->reaches_loss) return;
    step->sums_bias_of = linear->node;
    linear->bias_summed_by = step->node;
}

/* The layer's input gets its gradient early, so nothing else may add to it. */
static void link_bias_layer(const Linker *l, Step *attention) {
    const Value *bias = value_of(l, spec_of(l, attention)->in[1]);
    Step *layer = bias->readers == 1 ? bias->maker : NULL;
    if (!is_op(l, layer, OP_LINEAR) || has_epilogue(layer) || spec_of(l, layer)->bias) return;
    if (layer->before || layer->input_activation != ACT_NONE) return;
    if (value_of(l, spec_of(l, layer)->in[0])->readers == 1) take_over(attention, layer);
}

static void link_for_training(const Linker *l, Step *step) {
    const NodeSpec *spec = spec_of(l, step);
    if (step->norm) value_of(l, spec->in[0])->maker->after = step;
    if (is_spatial_conv(l, step)) link_conv(l, step);
    if (spec->op == OP_ACTIVATION && spec->activation == ACT_GELU) link_gelu(l, step);
    if (spec->op == OP_LINEAR) link_linear(l, step);
    if (spec->op == OP_LAYERNORM) link_bias_sum(l, step, adjacent_maker(l, step));
    if (spec->op == OP_ATTENTION) link_bias_sum(l, step, maker_of(l, step, 0, 1));
}

Status schedule_link(Schedule *schedule, const Graph *graph, bool training, Error *err) {
    Linker l = {schedule, graph, calloc((size_t)graph_node_count(graph) + 1, sizeof(Value))};
    if (!l.values) return error_no_memory(err);
    survey(&l);
    for (int i = 0; i < schedule->count; i++) merge(&l, &schedule->steps[i], training);
    survey(&l);
    for (Step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        if (training) link_for_training(&l, step);
        if (is_op(&l, step, OP_ATTENTION)) link_bias_layer(&l, step);
    }
    free(l.values);
    return OK;
}
