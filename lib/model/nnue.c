#include "model/nnue.h"

#include <math.h>

#include "model/net_internal.h"
#include "model/sparse.h"

enum { MIN_BITS = 6, MAX_OUTPUT_BITS = 24, MAX_WIDTH = 4096 };

const float *nnue_values(const Net *net, ParamId id) {
    return id ? net_weights(net) + graph_param(net_graph(net), id)->offset : NULL;
}

/* The node before this one, if there is one and it is that op. */
static const Node *fed_by(const Graph *graph, const Node *node, OpKind op) {
    const Node *input = node && node->spec.in[0] ? graph_node(graph, node->spec.in[0]) : NULL;
    return input && input->spec.op == op ? input : NULL;
}

static bool find_layers(const Net *net, NnueLayout *out) {
    const Model *model = net_model(net);
    if (model_head_count(model) != 1 || model_centipawn_unit(model) == 0 ||
        !model_features(model)->mirrored)
        return false;
    const Graph *graph = net_graph(net);
    const Node *last = graph_node(graph, model_head_input(model, 0));
    const Node *activation = fed_by(graph, fed_by(graph, last, OP_RESHAPE), OP_ACTIVATION);
    const Node *first = fed_by(graph, activation, OP_EMBEDDING);
    if (!first || last->spec.op != OP_LINEAR || first->spec.vocabulary != SPARSE_FEATURES ||
        activation->spec.activation != ACT_SCRELU || first->shape.c > MAX_WIDTH)
        return false;
    *out = (NnueLayout){.width = first->shape.c,
                        .table = first->params[0],
                        .bias = first->params[1],
                        .output = last->params[0],
                        .output_bias = last->params[1]};
    return true;
}

typedef struct {
    double largest, total;
} Sizes;

static Sizes sizes_of(const Net *net, ParamId id) {
    Sizes sizes = {0};
    const float *values = nnue_values(net, id);
    for (size_t i = 0; values && i < graph_param(net_graph(net), id)->count; i++) {
        sizes.largest = MAX(sizes.largest, fabs((double)values[i]));
        sizes.total += fabs((double)values[i]);
    }
    return sizes;
}

/* The most bits after the point, up to `bits`, that keep `size` within `room`; else below MIN_BITS.
 */
static int bits_that_fit(double size, double room, int bits) {
    while (bits >= MIN_BITS && ldexp(size, bits) > room) bits--;
    return bits;
}

/* Rounding may add up to 1 for each term of a sum. */
bool nnue_layout(const Net *net, NnueLayout *out) {
    if (!find_layers(net, out)) return false;
    const double reach =
        SPARSE_MAX_ACTIVE * sizes_of(net, out->table).largest + sizes_of(net, out->bias).largest;
    out->bits = bits_that_fit(reach, INT16_MAX - SPARSE_MAX_ACTIVE - 1, NNUE_CLIPPED_BITS);
    /* Each output weight must fit 16 bits, and its products with the squares add up within 32. */
    const Sizes output = sizes_of(net, out->output);
    out->output_bits =
        bits_that_fit(output.total, (INT32_MAX >> NNUE_SQUARE_BITS) - COLOR_COUNT * out->width,
                      bits_that_fit(output.largest, INT16_MAX, MAX_OUTPUT_BITS));
    return out->bits >= MIN_BITS && out->output_bits >= MIN_BITS;
}

static void round_tensor(Net *net, ParamId id, int bits) {
    if (!id) return;
    const Param *param = graph_param(net->folded, id);
    float *values = net->weights + param->offset;
    /* Through an integer, which has no negative zero, so that the file gives back the same bits. */
    for (size_t i = 0; i < param->count; i++)
        values[i] = ldexpf((float)lrintf(ldexpf(values[i], bits)), -bits);
    net->fixed[net->fixed_count++] = (FixedTensor){id, bits};
}

bool nnue_quantise(Net *net) {
    NnueLayout layout;
    if (!nnue_layout(net, &layout)) return false;
    net->fixed_count = 0;
    round_tensor(net, layout.table, layout.bits);
    round_tensor(net, layout.bias, layout.bits);
    round_tensor(net, layout.output, layout.output_bits);
    return true;
}
