#include "nnue/weights.h"

#include <math.h>

#include "nnue/kernels.h"

enum { MIN_BITS = 6, MAX_OUTPUT_BITS = 24, MAX_HIDDEN_BITS = 15 };

typedef struct {
    double largest, total;
} Magnitudes;

static Magnitudes magnitudes_of(const float *values, size_t count) {
    Magnitudes sizes = {0};
    for (size_t i = 0; values && i < count; i++) {
        sizes.largest = MAX(sizes.largest, fabs((double)values[i]));
        sizes.total += fabs((double)values[i]);
    }
    return sizes;
}

/* The largest scale that is safe. In both limits, rounding may add up to 1 for each term of a sum.
 */
static double accumulator_limit(const NnueWeights *net) {
    const double reach =
        NNUE_MAX_ACTIVE * magnitudes_of(net->table, nnue_table_count(net)).largest +
        magnitudes_of(net->bias, (size_t)net->width).largest;
    return (INT16_MAX - NNUE_MAX_ACTIVE - 1) / reach;
}

/* Each weight must fit 16 bits, and a row's products with the activations add up within 32. */
static double layer_limit(const NnueWeights *net, int index, int accumulator_scale) {
    const NnueFloatLayer *layer = &net->layers[index];
    const int one = index == 0 ? accumulator_scale : NNUE_HIDDEN_ONE;
    const double unit = ceil(nnue_activated_one(layer->activation, one));
    const double room = floor(INT32_MAX / unit) - layer->inputs;
    double limit = INFINITY;
    for (size_t row = 0; row < nnue_layer_rows(layer); row++) {
        const size_t count = (size_t)layer->inputs;
        const Magnitudes sizes = magnitudes_of(layer->weights + row * count, count);
        limit = fmin(limit, fmin(INT16_MAX / sizes.largest, room / sizes.total));
    }
    return limit;
}

static Status refuse_size(const char *name, double scale, double limit, Error *err) {
    return error_set(err, ERR_LIMIT,
                     "the weights of '%s' are %.3g times too large for 16-bit integers at a factor "
                     "of %g; train it with limited=yes and a weight_limit",
                     name, scale / limit, scale);
}

NnueScales nnue_fixed_scales(const NnueWeights *net, NnueFactors factors) {
    NnueScales scales = {.accumulator = factors.qa};
    for (int i = 0; i < net->layer_count; i++) {
        const double units =
            i + 1 == net->layer_count ? (double)net->centipawns / factors.scale : 1;
        scales.layers[i].weights = factors.qb * units;
        scales.layers[i].bias = factors.qa * scales.layers[i].weights;
    }
    return scales;
}

Status nnue_check_scales(const NnueWeights *net, const NnueScales *scales, Error *err) {
    double limit = accumulator_limit(net);
    if (scales->accumulator > limit) return refuse_size(net->name, scales->accumulator, limit, err);
    for (int i = 0; i < net->layer_count; i++) {
        limit = layer_limit(net, i, scales->accumulator);
        if (scales->layers[i].weights > limit)
            return refuse_size(net->layers[i].name, scales->layers[i].weights, limit, err);
    }
    return OK;
}

/* Never so few bits that the net would be spoilt: the check then fails instead. */
static int power_of_two_within(double limit, int bits) {
    while (bits > MIN_BITS && ldexp(1, bits) > limit) bits--;
    return 1 << bits;
}

Status nnue_finest_scales(const NnueWeights *net, NnueScales *out, Error *err) {
    *out = (NnueScales){power_of_two_within(accumulator_limit(net), NNUE_CLIPPED_BITS)};
    for (int i = 0; i < net->layer_count; i++)
        out->layers[i].weights =
            power_of_two_within(layer_limit(net, i, out->accumulator),
                                i + 1 == net->layer_count ? MAX_OUTPUT_BITS : MAX_HIDDEN_BITS);
    return nnue_check_scales(net, out, err);
}

/* Adding 0 leaves no negative zero, which a file of integers could not give back. */
float nnue_rounded(float value, double scale) {
    return scale == 0 ? value : (float)((rint((double)value * scale) + 0.0) / scale);
}

static void round_values(float *values, size_t count, double scale) {
    for (size_t i = 0; values && i < count; i++) values[i] = nnue_rounded(values[i], scale);
}

void nnue_round_weights(const NnueWeights *net, const NnueScales *scales) {
    round_values(net->table, nnue_table_count(net), scales->accumulator);
    round_values(net->bias, (size_t)net->width, scales->accumulator);
    for (int i = 0; i < net->layer_count; i++) {
        const NnueFloatLayer *layer = &net->layers[i];
        const size_t rows = nnue_layer_rows(layer);
        round_values(layer->weights, rows * (size_t)layer->inputs, scales->layers[i].weights);
        round_values(layer->bias, rows, scales->layers[i].bias);
    }
}
