#include "engine/fhe/clear.h"

#include <string.h>

static void expand_planes(const Node *node, const Batch *batch, int row, float *values) {
    const NodeId *in = node->spec.in;
    const uint64_t *plus = batch_input(batch, in[0], row);
    const uint64_t *minus = in[1] ? batch_input(batch, in[1], row) : NULL;
    const float *heights = in[2] ? batch_input(batch, in[2], row) : NULL;
    for (int square = 0; square < 64; square++) {
        for (int c = 0; c < node->shape.c; c++) {
            const int sign =
                (int)(plus[c] >> square & 1) - (minus ? (int)(minus[c] >> square & 1) : 0);
            *values++ = (float)sign * (heights ? heights[c] : 1);
        }
    }
}

void clear_read_input(const Graph *graph, NodeId id, const Batch *batch, int row, float *values) {
    const Node *node = graph_node(graph, id);
    if (node->spec.op == OP_PLANES)
        expand_planes(node, batch, row, values);
    else if (node->spec.op == OP_INPUT)
        memcpy(values, batch_input(batch, id, row), shape_count(node->shape) * sizeof *values);
    else
        clear_read_input(graph, node->spec.in[0], batch, row, values);
}

bool clear_can_finish(const Node *node) {
    const NodeSpec *spec = &node->spec;
    return (spec->op == OP_SLICE && spec->axis == AXIS_CHANNELS) ||
           (spec->op == OP_POOL && !spec->maximum && spec->kernel == 0) ||
           (spec->op == OP_ACTIVATION && spec->activation != ACT_SQUARE);
}

void clear_finish(const Graph *graph, NodeId last, NodeId id, float *values) {
    if (id == last) return;
    const NodeSpec *spec = &graph_node(graph, id)->spec;
    clear_finish(graph, last, spec->in[0], values);
    const Shape in = graph_node(graph, spec->in[0])->shape;
    const int cells = in.h * in.w;
    if (spec->op == OP_SLICE) {
        for (int cell = 0; cell < cells; cell++)
            memmove(values + cell * spec->length, values + cell * in.c + spec->start,
                    spec->length * sizeof *values);
    } else if (spec->op == OP_POOL) {
        for (int i = in.c; i < cells * in.c; i++) values[i % in.c] += values[i];
        for (int c = 0; c < in.c; c++) values[c] /= (float)cells;
    } else {
        for (int i = 0; i < cells * in.c; i++)
            values[i] = activation_apply(spec->activation, values[i]);
    }
}
