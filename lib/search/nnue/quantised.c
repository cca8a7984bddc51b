#include "search/nnue/quantised.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_BITS = 6, MAX_WIDTH = 4096 };

/* The biases may be NULL. */
typedef struct {
    int width;
    const float *table, *bias, *output, *output_bias;
} FloatNet;

static const float *values_of(const Net *net, ParamId id) {
    return net_weights(net) + graph_param(net_graph(net), id)->offset;
}

static const float *bias_of(const Net *net, const Node *node) {
    return node->params[1] ? values_of(net, node->params[1]) : NULL;
}

/* The node before this one, if there is one and it is that op. */
static const Node *fed_by(const Graph *graph, const Node *node, OpKind op) {
    const Node *input = node && node->spec.in[0] ? graph_node(graph, node->spec.in[0]) : NULL;
    return input && input->spec.op == op ? input : NULL;
}

static bool find_layers(const Net *net, FloatNet *out) {
    const Model *model = net_model(net);
    if (model_head_count(model) != 1 || model_centipawn_unit(model) == 0) return false;
    const Graph *graph = net_graph(net);
    const Node *last = graph_node(graph, model_head_input(model, 0));
    const Node *activation = fed_by(graph, fed_by(graph, last, OP_RESHAPE), OP_ACTIVATION);
    const Node *first = fed_by(graph, activation, OP_EMBEDDING);
    if (!first || last->spec.op != OP_LINEAR || first->spec.vocabulary != SPARSE_FEATURES ||
        activation->spec.activation != ACT_CLIPPED_SQUARE || first->shape.c > MAX_WIDTH)
        return false;
    *out = (FloatNet){first->shape.c, values_of(net, first->params[0]), bias_of(net, first),
                      values_of(net, last->params[0]), bias_of(net, last)};
    return true;
}

static double largest_size(const float *values, int count) {
    double largest = 0;
    for (int i = 0; i < count; i++) largest = MAX(largest, fabs((double)values[i]));
    return largest;
}

/* Below MIN_BITS if nothing fits. Rounding may add up to 1 for each term. */
static int choose_bits(const FloatNet *net) {
    const double reach =
        SPARSE_MAX_ACTIVE * largest_size(net->table, SPARSE_FEATURES * net->width) +
        (net->bias ? largest_size(net->bias, net->width) : 0);
    int bits = NNUE_CLIPPED_BITS;
    while (bits >= MIN_BITS && ldexp(reach, bits) + SPARSE_MAX_ACTIVE + 1 > INT16_MAX) bits--;
    return bits;
}

/* Each weight must fit 16 bits, and their products with the squares must add up within 32. */
static double choose_output_scale(const FloatNet *net) {
    const int count = COLOR_COUNT * net->width;
    double total = 0;
    for (int i = 0; i < count; i++) total += fabs((double)net->output[i]);
    if (total == 0) return 1;
    return MIN(INT16_MAX / largest_size(net->output, count),
               ((INT32_MAX >> NNUE_SQUARE_BITS) - count) / total);
}

static void round_rows(const float *in, int count, int width, double scale, int16_t *out,
                       int out_width) {
    for (int row = 0; row < count; row++)
        for (int i = 0; i < width; i++)
            out[row * out_width + i] = (int16_t)lrint((double)in[row * width + i] * scale);
}

int16_t *quantised_allocate_rows(int count, int width) {
    const size_t bytes = (size_t)count * (size_t)width * sizeof(int16_t);
    int16_t *rows = aligned_alloc(NNUE_ALIGNMENT, bytes);
    return rows ? memset(rows, 0, bytes) : NULL;
}

Status quantised_create(const Net *net, QuantisedNet *out, Error *err) {
    *out = (QuantisedNet){0};
    FloatNet from;
    if (!find_layers(net, &from)) return OK;
    out->bits = choose_bits(&from);
    if (out->bits < MIN_BITS) return OK;
    const int width = out->width = DIV_UP(from.width, NNUE_BLOCK) * NNUE_BLOCK;
    out->rows = quantised_allocate_rows(SPARSE_FEATURES + 1 + COLOR_COUNT, width);
    if (!out->rows) return error_no_memory(err);
    out->bias = out->rows + SPARSE_FEATURES * width;
    out->output = out->bias + width;

    const double one = ldexp(1, out->bits), output_scale = choose_output_scale(&from);
    round_rows(from.table, SPARSE_FEATURES, from.width, one, out->rows, width);
    if (from.bias) round_rows(from.bias, 1, from.width, one, out->bias, width);
    round_rows(from.output, COLOR_COUNT, from.width, output_scale, out->output, width);
    const float unit = model_centipawn_unit(net_model(net));
    out->centipawns_per_unit = (float)((double)unit / ldexp(output_scale, NNUE_SQUARE_BITS));
    out->centipawn_bias = from.output_bias ? unit * *from.output_bias : 0;
    return OK;
}

void quantised_free(QuantisedNet *net) {
    free(net->rows);
    *net = (QuantisedNet){0};
}
