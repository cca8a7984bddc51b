#include "train/convert/lc0.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chess/lc0_moves.h"
#include "model/view.h"
#include "train/convert/formats.h"

enum { FIFTY_MOVES_PLANE = 109 };

const NetFormat format_lc0 = {"lc0", ".pb.gz", lc0_read, .write = lc0_net_write};

const Lc0Layer lc0_block_layers[] = {{"conv1", 1}, {"conv2", 2}, {0}};
const Lc0Layer lc0_se_layers[] = {{"squeeze", 1, 2}, {"excite", 3, 4}, {0}};

Lc0Layers lc0_outer_layers(const Lc0Shape *shape) {
    const bool is_conv = shape->has_conv_policy;
    return (Lc0Layers){{
        {"stem", WEIGHTS_STEM},
        {"policy_conv", is_conv ? 11 : 3},
        is_conv ? (Lc0Layer){"policy_planes", 3} : (Lc0Layer){"policy_moves", 4, 5},
        {"value_conv", 6},
        {"value_hidden", 7, 8},
        {"value_out", 9, 10},
        {shape->left_planes ? "left_conv" : NULL, 12},
        {"left_hidden", 13, 14},
        {"left_out", 15, 16},
    }};
}

bool lc0_shape_is_whole(const Lc0Shape *shape) {
    return shape->width && shape->blocks && shape->policy_planes && shape->value_planes &&
           shape->value_width;
}

/* ---- The config ---- */

static void put_conv(Buffer *text, const Lc0Shape *shape, const char *name, const char *input,
                     int channels, int kernel) {
    buffer_printf(text, "%s = conv(%s, channels=%d, kernel=%d, bias=%s)\n", name, input, channels,
                  kernel, shape->has_norms ? "no" : "yes");
    if (shape->has_norms) buffer_printf(text, "%s_norm = batchnorm()\n", name);
}

static void put_block(Buffer *text, const Lc0Shape *shape) {
    const int width = shape->width;
    const char *branch = shape->has_norms ? "conv2_norm" : "conv2";
    buffer_puts(text, "[block residual]\n");
    put_conv(text, shape, "conv1", "input", width, 3);
    buffer_puts(text, "relu1 = relu()\n");
    put_conv(text, shape, "conv2", "relu1", width, 3);
    if (shape->squeeze)
        buffer_printf(text,
                      "pooled = mean()\n"
                      "squeeze = linear(channels=%d)\n"
                      "squeeze_relu = relu()\n"
                      "excite = linear(channels=2*%d)\n"
                      "shift = slice(excite, start=%d, count=%d)\n"
                      "shifted = add(input, shift)\n"
                      "gate_logits = slice(excite, count=%d)\n"
                      "gate = sigmoid()\n"
                      "gated = multiply(%s, gate)\n"
                      "sum = add(gated, shifted)\n",
                      shape->squeeze, width, width, width, width, branch);
    else
        buffer_printf(text, "sum = add(%s, input)\n", branch);
    buffer_puts(text, "relu2 = relu()\n");
}

static void put_policy(Buffer *text, const Lc0Shape *shape) {
    put_conv(text, shape, "policy_conv", "tower", shape->policy_planes,
             shape->has_conv_policy ? 3 : 1);
    buffer_puts(text, "policy_relu = relu()\n");
    if (shape->has_conv_policy)
        buffer_printf(text, "policy_planes = conv(channels=%d)\n", LC0_POLICY_PLANES);
    else
        buffer_printf(text, "policy_flat = flatten()\npolicy_moves = linear(channels=%d)\n",
                      LC0_MOVE_COUNT);
}

/* The value head and the moves-left head have one form. */
static void put_summary(Buffer *text, const Lc0Shape *shape, const char *name, int planes,
                        int width, int outputs) {
    char conv[16];
    snprintf(conv, sizeof conv, "%s_conv", name);
    put_conv(text, shape, conv, "tower", planes, 1);
    buffer_printf(text, "%s_relu1 = relu()\n%s_flat = flatten()\n", name, name);
    buffer_printf(text, "%s_hidden = linear(channels=%d)\n%s_relu2 = relu()\n", name, width, name);
    buffer_printf(text, "%s_out = linear(channels=%d)\n", name, outputs);
}

static void put_heads(Buffer *text, const Lc0Shape *shape) {
    buffer_printf(text, "[head policy]\ntype = lc0_moves\ninput = %s\n",
                  shape->has_conv_policy ? "policy_planes" : "policy_moves");
    buffer_printf(text,
                  "[head value]\ntype = %s\ninput = value_out\neval_share = 0.5\nweight = 0.5\n",
                  shape->has_wdl ? "wdl" : "value");
    if (shape->left_planes)
        buffer_puts(text, "[head plies_left]\ntype = plies_left\ninput = left_out\nweight = 0.1\n");
}

Status lc0_config(const Lc0Shape *shape, Config **out, Error *err) {
    /* The weights are trained already, so the recipe is one for fine-tuning. */
    static const char recipe[] =
        "[train]\noptimizer = adamw\nsteps = 2000\nbatch = 256\nlr = 0.0001\n"
        "warmup = 0.05\nschedule = cosine\nfinal_lr = 0.02\nclip_norm = 2\n";
    Buffer text = {0};
    buffer_printf(&text, "[model]\nname = lc0-%dx%d\n", shape->blocks, shape->width);
    buffer_puts(
        &text, "[encoder]\nplanes = boards castling_rights black_to_move fifty_moves zeros ones\n");
    put_block(&text, shape);
    buffer_puts(&text, "[net]\n");
    put_conv(&text, shape, "stem", "planes", shape->width, 3);
    buffer_printf(&text, "stem_relu = relu()\ntower = residual(repeat=%d)\n", shape->blocks);
    put_policy(&text, shape);
    put_summary(&text, shape, "value", shape->value_planes, shape->value_width,
                shape->has_wdl ? 3 : 1);
    if (shape->left_planes)
        put_summary(&text, shape, "left", shape->left_planes, shape->left_width, 1);
    put_heads(&text, shape);
    buffer_puts(&text, recipe);
    Status status = buffer_status(&text, err);
    if (status == OK) status = config_parse(buffer_text(&text), "lc0's net", NULL, 0, out, err);
    buffer_free(&text);
    return status;
}

/* ---- The weights ---- */

static void rescale(float *values, size_t count, float unit, bool divides) {
    for (size_t i = 0; i < count; i++) values[i] = divides ? values[i] / unit : values[i] * unit;
}

/* lc0 flattens a board plane by plane, and we square by square. */
static Status reorder_inputs(const Weight *matrix, bool to_lc0, Error *err) {
    const size_t inputs = (size_t)matrix->dims[1], planes = inputs / SQUARE_COUNT;
    const size_t outer = to_lc0 ? SQUARE_COUNT : planes, inner = inputs / outer;
    float *before = malloc(inputs * sizeof *before);
    if (!before) return error_no_memory(err);
    for (float *row = matrix->values; row < matrix->values + matrix->count; row += inputs) {
        memcpy(before, row, inputs * sizeof *before);
        for (size_t i = 0; i < inputs; i++) row[i % inner * outer + i / inner] = before[i];
    }
    free(before);
    return OK;
}

Status lc0_convert_weights(Weights *weights, bool to_lc0, Error *err) {
    static const char *const flattening[] = {"policy_moves.weight", "value_hidden.weight",
                                             "left_hidden.weight"};
    static const char *const plies_left[] = {"left_out.weight", "left_out.bias"};
    /* lc0 takes the fifty-move count in plies, and gives what is left in plies. */
    const Weight *stem = weights_find(weights, "stem.weight");
    for (size_t filter = 0; filter < stem->count; filter += (size_t)LC0_PLANES * LC0_TAPS)
        rescale(stem->values + filter + (size_t)FIFTY_MOVES_PLANE * LC0_TAPS, LC0_TAPS,
                VIEW_FIFTY_MOVES_UNIT, to_lc0);
    for (size_t i = 0; i < COUNT_OF(plies_left); i++) {
        const Weight *last = weights_find(weights, plies_left[i]);
        if (last) rescale(last->values, last->count, MODEL_PLIES_LEFT_UNIT, !to_lc0);
    }
    for (size_t i = 0; i < COUNT_OF(flattening); i++) {
        const Weight *matrix = weights_find(weights, flattening[i]);
        if (matrix) TRY(reorder_inputs(matrix, to_lc0, err));
    }
    return OK;
}
