#include "search/nnue/quantised.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    NnueLayout from;
    if (!nnue_layout(net, &from)) return OK;
    out->bits = from.bits;
    const int width = out->width = DIV_UP(from.width, NNUE_BLOCK) * NNUE_BLOCK;
    out->rows = quantised_allocate_rows(SPARSE_FEATURES + 1 + COLOR_COUNT, width);
    if (!out->rows) return error_no_memory(err);
    out->bias = out->rows + SPARSE_FEATURES * width;
    out->output = out->bias + width;

    const double one = ldexp(1, out->bits), output_scale = ldexp(1, from.output_bits);
    round_rows(nnue_values(net, from.table), SPARSE_FEATURES, from.width, one, out->rows, width);
    if (from.bias) round_rows(nnue_values(net, from.bias), 1, from.width, one, out->bias, width);
    round_rows(nnue_values(net, from.output), COLOR_COUNT, from.width, output_scale, out->output,
               width);
    const float unit = model_centipawn_unit(net_model(net));
    out->centipawns_per_unit = (float)((double)unit / ldexp(output_scale, NNUE_SQUARE_BITS));
    out->centipawn_bias = from.output_bias ? unit * *nnue_values(net, from.output_bias) : 0;
    return OK;
}

void quantised_free(QuantisedNet *net) {
    free(net->rows);
    *net = (QuantisedNet){0};
}
