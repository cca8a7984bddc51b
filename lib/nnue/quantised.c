#include "nnue/quantised.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { RESCALE_SHIFT = 40 };

static void round_row(const float *in, int count, double scale, int16_t *out) {
    for (int i = 0; i < count; i++) out[i] = (int16_t)lrint((double)in[i] * scale);
}

static Status fill_table(QuantisedNnue *net, const NnueWeights *from, int scale, Error *err) {
    const size_t rows = (size_t)nnue_feature_count(&from->features), width = (size_t)net->width;
    if (!(net->table = memory_aligned((rows + 1) * width, sizeof(int16_t))))
        return error_no_memory(err);
    for (size_t row = 0; row < rows; row++)
        round_row(from->table + row * (size_t)from->width, from->width, scale,
                  net->table + row * width);
    if (from->bias) round_row(from->bias, from->width, scale, net->table + rows * width);
    net->bias = net->table + rows * width;
    return OK;
}

/* Where a row of the floats goes among the padded ones. */
static size_t padded_row(const QuantisedLayer *layer, const NnueFloatLayer *from, size_t row) {
    return row / (size_t)from->outputs * (size_t)layer->rows + row % (size_t)from->outputs;
}

/* The inputs are `parts` runs, each padded by itself. */
static Status fill_weights(QuantisedLayer *layer, const NnueFloatLayer *from, int parts,
                           double scale, Error *err) {
    const int part = from->inputs / parts, padded = ROUND_UP(part, NNUE_BLOCK);
    layer->width = parts * padded;
    layer->has_buckets = from->buckets > 1;
    const size_t width = (size_t)layer->width, rows = (size_t)from->buckets * (size_t)layer->rows;
    if (!(layer->weights = memory_aligned(rows * width, sizeof(int16_t))))
        return error_no_memory(err);
    for (size_t row = 0; row < nnue_layer_rows(from); row++)
        for (int p = 0; p < parts; p++)
            round_row(from->weights + row * (size_t)from->inputs + p * part, part, scale,
                      layer->weights + padded_row(layer, from, row) * width + p * padded);
    return OK;
}

static Status fill_hidden_bias(QuantisedLayer *layer, const NnueFloatLayer *from, double sum_one,
                               double bias_scale, Error *err) {
    layer->sum_one = llrint(sum_one);
    layer->to_hidden = llrint(ldexp(NNUE_HIDDEN_ONE / sum_one, RESCALE_SHIFT));
    if (!(layer->bias = calloc((size_t)from->buckets * (size_t)layer->rows, sizeof(int64_t))))
        return error_no_memory(err);
    const double saturated = ldexp(1, 48); /* No sum brings a larger bias back within 0 to 1. */
    for (size_t row = 0; from->bias && row < nnue_layer_rows(from); row++) {
        const double bias = (double)nnue_rounded(from->bias[row], bias_scale) * sum_one;
        layer->bias[padded_row(layer, from, row)] = llrint(CLAMP(bias, -saturated, saturated));
    }
    return OK;
}

static Status fill_layer(QuantisedNnue *net, const NnueWeights *weights, const NnueScales *scales,
                         int index, Error *err) {
    QuantisedLayer *layer = &net->layers[index];
    const NnueFloatLayer *from = &weights->layers[index];
    const bool is_last = index + 1 == net->layer_count;
    const double scale = scales->layers[index].weights, bias_scale = scales->layers[index].bias;
    layer->clip = nnue_clip(from->activation, index == 0 ? scales->accumulator : NNUE_HIDDEN_ONE);
    layer->rows = is_last ? 1 : ROUND_UP(from->outputs, NNUE_DENSE_ROWS);
    TRY(fill_weights(layer, from, index == 0 ? COLOR_COUNT : 1, scale, err));
    const double sum_one = scale * nnue_activated_one(from->activation, layer->clip.one);
    if (!is_last) return fill_hidden_bias(layer, from, sum_one, bias_scale, err);
    net->centipawns_per_unit = (float)((double)weights->centipawns / sum_one);
    for (int b = 0; from->bias && b < from->buckets; b++)
        net->centipawn_bias[b] = weights->centipawns * nnue_rounded(from->bias[b], bias_scale);
    return OK;
}

Status quantised_create(const NnueWeights *weights, const NnueScales *scales, QuantisedNnue **out,
                        Error *err) {
    *out = NULL;
    QuantisedNnue *net = calloc(1, sizeof *net);
    if (!net) return error_no_memory(err);
    net->features = weights->features;
    net->width = ROUND_UP(weights->width, NNUE_BLOCK);
    net->layer_count = weights->layer_count;
    Status status = fill_table(net, weights, scales->accumulator, err);
    for (int i = 0; status == OK && i < net->layer_count; i++)
        status = fill_layer(net, weights, scales, i, err);
    if (status == OK)
        *out = net;
    else
        quantised_free(net);
    return status;
}

void quantised_free(QuantisedNnue *net) {
    if (!net) return;
    for (int i = 0; i < net->layer_count; i++) {
        free(net->layers[i].weights);
        free(net->layers[i].bias);
    }
    free(net->table);
    free(net);
}

static int first_row(const QuantisedLayer *layer, int bucket) {
    return layer->has_buckets ? bucket * layer->rows : 0;
}

/* Either activation would clip the outputs to 0 to 1, so doing it here lets them fit 16 bits. */
static void run_hidden(const QuantisedLayer *layer, const NnueKernels *kernels, int bucket,
                       const int16_t *in, int16_t *out) {
    int32_t sums[NNUE_MAX_HIDDEN];
    const int first = first_row(layer, bucket), rows = layer->rows;
    kernels->dense(in, layer->weights + first * layer->width, layer->width, rows, sums);
    memset(out + (rows - 1) / NNUE_BLOCK * NNUE_BLOCK, 0, NNUE_BLOCK * sizeof(int16_t));
    for (int row = 0; row < rows; row++) {
        const int64_t sum = CLAMP(sums[row] + layer->bias[first + row], 0, layer->sum_one);
        out[row] = (int16_t)((sum * layer->to_hidden + (INT64_C(1) << (RESCALE_SHIFT - 1))) >>
                             RESCALE_SHIFT);
    }
}

/* Not inlined, so that a net with no hidden layer does not pay for these buffers. */
__attribute__((noinline)) static int32_t sum_through_hidden(const QuantisedNnue *net,
                                                            const NnueKernels *kernels,
                                                            const int16_t *ours,
                                                            const int16_t *theirs, int bucket) {
    _Alignas(CACHE_LINE_BYTES) int16_t active[COLOR_COUNT * NNUE_MAX_WIDTH],
        hidden[NNUE_MAX_HIDDEN];
    const QuantisedLayer *layer = net->layers, *last = &net->layers[net->layer_count - 1];
    kernels->activate(ours, layer->clip, net->width, active);
    kernels->activate(theirs, layer->clip, net->width, active + net->width);
    run_hidden(layer, kernels, bucket, active, hidden);
    while (++layer < last) {
        kernels->activate(hidden, layer->clip, layer->width, active);
        run_hidden(layer, kernels, bucket, active, hidden);
    }
    return kernels->output(hidden, last->clip,
                           last->weights + first_row(last, bucket) * last->width, last->width);
}

float quantised_forward(const QuantisedNnue *net, const NnueKernels *kernels, const int16_t *ours,
                        const int16_t *theirs, Bitboard occupied) {
    const int bucket =
        net->features.output_buckets > 1 ? nnue_output_bucket(&net->features, occupied) : 0;
    const QuantisedLayer *last = &net->layers[net->layer_count - 1];
    const int row = first_row(last, bucket);
    const int16_t *weights = last->weights + row * last->width;
    const int32_t sum =
        net->layer_count > 1
            ? sum_through_hidden(net, kernels, ours, theirs, bucket)
            : kernels->output(ours, last->clip, weights, net->width) +
                  kernels->output(theirs, last->clip, weights + net->width, net->width);
    return (float)sum * net->centipawns_per_unit + net->centipawn_bias[row];
}
