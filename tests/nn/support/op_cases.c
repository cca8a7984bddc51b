/* Each op appears with odd sizes, with the sizes that the tuned kernels single out, and with every
 * epilogue that it can take. A new case is a new row. */
#include "tests/nn/support/op_cases.h"

/* clang-format off */
#define VARIABLE(h, w, c) {OP_VARIABLE, .shape = {h, w, c}}
#define BOARD(c) VARIABLE(8, 8, c)
#define INPUT(kind, h, w, c) {OP_INPUT, .type = TYPE_##kind, .shape = {h, w, c}}
#define LINEAR(x, out) {OP_LINEAR, .in = {x}, .channels = (out), .bias = true}
#define CONV(x, out, k, s, p, b) \
    {OP_CONV, .in = {x}, .channels = (out), .kernel = (k), .stride = (s), .padding = (p), .bias = (b)}
#define CONV3(x, out) CONV(x, out, 3, 1, 1, false)
#define BATCHNORM(x) {OP_BATCHNORM, .in = {x}}
#define LAYERNORM(x) {OP_LAYERNORM, .in = {x}}
#define ACT(x, kind) {OP_ACTIVATION, .in = {x}, .activation = ACT_##kind}
#define POLYNOMIAL(x) {OP_POLYNOMIAL, .in = {x}}
#define ADD(a, b) {OP_ADD, .in = {a, b}}
#define MULTIPLY(a, b) {OP_MULTIPLY, .in = {a, b}}
#define CONCAT(along, ...) {OP_CONCAT, .in = {__VA_ARGS__}, .axis = AXIS_##along}
#define SLICE(x, along, from, count) \
    {OP_SLICE, .in = {x}, .axis = AXIS_##along, .start = (from), .length = (count)}
#define RESHAPE(x, h, w, c) {OP_RESHAPE, .in = {x}, .shape = {h, w, c}}
#define POOL(x, max, k, s, p) \
    {OP_POOL, .in = {x}, .maximum = (max), .kernel = (k), .stride = (s), .padding = (p)}
#define EMBEDDING(x, rows, out, b) \
    {OP_EMBEDDING, .in = {x}, .vocabulary = (rows), .channels = (out), .bias = (b)}
#define KING_BUCKETS(x, count, rows, out, shared) \
    {OP_EMBEDDING, .in = {x}, .vocabulary = (count) * (rows), .buckets = (count), \
     .channels = (out), .bias = true, .factorised = (shared)}
#define BUCKET_LINEAR(x, bucket, count, out, b) \
    {OP_BUCKET_LINEAR, .in = {x, bucket}, .buckets = (count), .channels = (out), .bias = (b)}
#define PARAMETER(h, w, c) {OP_PARAMETER, .shape = {h, w, c}}
#define ATTENTION(count, learned, ...) \
    {OP_ATTENTION, .in = {__VA_ARGS__}, .heads = (count), .bias = (learned)}
#define DROPOUT(x, p) {OP_DROPOUT, .in = {x}, .rate = (p)}
#define SCORES(x, list, d) {OP_SCORES, .in = {x, list}, .pair_width = (d), .scale = 0.25f}
#define CROSS_ENTROPY(smooth, ...) \
    {OP_CROSS_ENTROPY, .in = {__VA_ARGS__}, .scale = 0.7f, .smoothing = (smooth)}
#define SQUARED_ERROR(...) {OP_SQUARED_ERROR, .in = {__VA_ARGS__}, .scale = 1.5f}
#define LABEL INPUT(I16, 1, 1, 1)
#define WEIGHT INPUT(F32, 1, 1, 1)

const OpCase op_cases[] = {
    {"planes", 3, {INPUT(U64, 1, 1, 19), {OP_PLANES, .in = {1}}, LINEAR(2, 3)}},
    {"planes 32", 2, {INPUT(U64, 1, 1, 32), INPUT(F32, 1, 1, 32), {OP_PLANES, .in = {1, 0, 2}},
                      CONV3(3, 16)}},
    {"planes signed", 3, {INPUT(U64, 1, 1, 6), INPUT(U64, 1, 1, 6), {OP_PLANES, .in = {1, 2}},
                          CONV(3, 4, 3, 1, 1, true)}},
    {"cast", 5, {INPUT(F32, 1, 1, 5), {OP_CAST, .in = {1}}, LINEAR(2, 16)}},
    {"embedding", 3, {INPUT(I16, 65, 1, 1), EMBEDDING(1, 13, 32, false)}},
    {"embedding odd", 3, {INPUT(I16, 2, 3, 3), EMBEDDING(1, 7, 5, true), ACT(2, TANH)}},
    {"embedding parameter add", 3, {INPUT(I16, 64, 1, 1), EMBEDDING(1, 13, 16, false),
                                    PARAMETER(64, 1, 16), ADD(2, 3)}},
    {"embedding frozen", 2, {INPUT(I16, 4, 1, 2), EMBEDDING(1, 9, 8, true), VARIABLE(4, 1, 8),
                             ADD(2, 3), ACT(4, SIGMOID)}, .frozen = 2},
    {"embedding sparse", 9, {INPUT(I16, 2, 1, 32), EMBEDDING(1, 96, 128, true),
                             ACT(2, CLIPPED_RELU), RESHAPE(3, 1, 1, 256), LINEAR(4, 1)}},
    {"embedding sparse square", 5, {INPUT(I16, 2, 1, 8), EMBEDDING(1, 48, 48, true),
                                    ACT(2, SCRELU), RESHAPE(3, 1, 1, 96), LINEAR(4, 1)}},
    {"embedding large vocabulary", 2, {INPUT(I16, 35, 1, 2), EMBEDDING(1, 30000, 1, false)}},
    {"embedding buckets odd", 7, {INPUT(I16, 2, 1, 5), KING_BUCKETS(1, 3, 7, 5, false)}},
    {"embedding factor odd", 7, {INPUT(I16, 2, 1, 5), KING_BUCKETS(1, 3, 7, 5, true), ACT(2, TANH)}},
    {"embedding king buckets", 11, {INPUT(I16, 2, 1, 32), KING_BUCKETS(1, 4, 48, 128, true),
                                    ACT(2, SCRELU), RESHAPE(3, 1, 1, 256), LABEL,
                                    BUCKET_LINEAR(4, 5, 8, 1, true)}},
    {"bucket linear odd", 9, {VARIABLE(1, 1, 37), LABEL, BUCKET_LINEAR(1, 2, 3, 5, false)}},
    {"bucket linear hidden", 20, {VARIABLE(1, 1, 64), LABEL, BUCKET_LINEAR(1, 2, 8, 16, true),
                                  ACT(3, CLIPPED_RELU), BUCKET_LINEAR(4, 2, 8, 1, true)}},
    {"bucket linear frozen", 6, {VARIABLE(1, 1, 16), LABEL, BUCKET_LINEAR(1, 2, 2, 8, true)},
     .frozen = 3},
    {"sparse many features", 70, {INPUT(I16, 2, 1, 16), EMBEDDING(1, 150, 8, true), ACT(2, TANH)}},
    {"sparse wide", 3, {INPUT(I16, 2, 1, 8), EMBEDDING(1, 20, 136, false), ACT(2, SIGMOID),
                        RESHAPE(3, 1, 1, 272), LINEAR(4, 8), ACT(5, TANH), LINEAR(6, 2)}},
    {"sparse buckets", 150, {INPUT(I16, 2, 1, 8), KING_BUCKETS(1, 2, 12, 8, true)}},
    {"parameter", 4, {PARAMETER(3, 1, 7)}},

    {"linear odd", 3, {VARIABLE(5, 1, 13), LINEAR(1, 7)}},
    {"linear board", 2, {BOARD(64), {OP_LINEAR, .in = {1}, .channels = 48}}},
    {"linear wide", 7, {VARIABLE(1, 1, 530), LINEAR(1, 70), ACT(2, RELU)}},
    {"linear to one", 2, {BOARD(32), LINEAR(1, 1), ACT(2, TANH)}},
    {"linear gelu", 2, {VARIABLE(65, 1, 16), LINEAR(1, 32), ACT(2, GELU)}},
    {"linear square", 2, {VARIABLE(3, 1, 16), LINEAR(1, 20), ACT(2, SQUARE)}},
    {"linear add", 2, {VARIABLE(65, 1, 32), VARIABLE(65, 1, 16), LINEAR(1, 16), ADD(2, 3)}},
    {"linear add input relu", 3, {VARIABLE(9, 1, 24), LINEAR(1, 24), ADD(2, 1), ACT(3, RELU)}},
    {"linear frozen", 2, {VARIABLE(6, 1, 16), LINEAR(1, 16), ACT(2, TANH)}, .frozen = 2},

    {"linear gelu linear", 2, {VARIABLE(70, 1, 64), LINEAR(1, 128), ACT(2, GELU), LINEAR(3, 64)}},
    {"linear gelu dropout linear", 3, {VARIABLE(3, 1, 192), LINEAR(1, 256), ACT(2, GELU),
                                       DROPOUT(3, 0.2f), LINEAR(4, 192), ADD(5, 1)}},
    {"linear gelu many rows", 3, {VARIABLE(90, 1, 64), LINEAR(1, 128), ACT(2, GELU)}},
    {"linear last", 5, {VARIABLE(1, 1, 16), LINEAR(1, 24)}},
    {"linear last sliced", 3, {VARIABLE(6, 1, 16), LINEAR(1, 2), SLICE(2, CHANNELS, 1, 1)}},
    {"linear last scored", 3, {VARIABLE(1, 1, 16), LINEAR(1, 40), INPUT(I16, 16, 1, 1),
                               SCORES(2, 3, 0), LABEL, CROSS_ENTROPY(0, 4, 5)}},
    {"linear last tanh", 9, {VARIABLE(1, 1, 16), LINEAR(1, 1), ACT(2, TANH), WEIGHT,
                             SQUARED_ERROR(3, 4), WEIGHT, SQUARED_ERROR(2, 6)}},

    {"conv 64", 2, {BOARD(64), CONV3(1, 64)}},
    {"conv many boards", 19, {BOARD(16), CONV(1, 16, 3, 1, 1, true)}},
    {"conv odd channels", 3, {BOARD(13), CONV(1, 21, 3, 1, 1, true)}},
    {"conv 4", 17, {BOARD(4), CONV3(1, 4), ACT(2, TANH), CONV(3, 2, 3, 1, 1, true)}},
    {"conv add relu", 2, {BOARD(16), BOARD(32), CONV(1, 32, 3, 1, 1, true), ADD(3, 2),
                          ACT(4, RELU)}},
    {"conv add input tanh", 2, {BOARD(8), CONV3(1, 8), ADD(1, 2), ACT(3, TANH)}},
    {"conv gelu", 1, {BOARD(16), CONV3(1, 16), ACT(2, GELU)}},
    {"conv frozen", 2, {BOARD(16), CONV(1, 16, 3, 1, 1, true), ACT(2, RELU)}, .frozen = 2},
    {"conv 5x5", 2, {BOARD(3), CONV(1, 8, 5, 1, 2, true)}},
    {"conv unpadded", 2, {VARIABLE(6, 5, 8), CONV(1, 16, 3, 1, 0, true)}},
    {"conv 7x7 stride 2", 2, {VARIABLE(12, 11, 3), CONV(1, 16, 7, 2, 3, false)}},
    {"conv 3x3 stride 2", 3, {BOARD(16), CONV(1, 24, 3, 2, 1, true), ACT(2, RELU)}},
    {"conv 1x1 stride 2", 3, {VARIABLE(4, 4, 16), CONV(1, 32, 1, 2, 0, false)}},
    {"conv tiny images", 4, {VARIABLE(2, 2, 16), CONV3(1, 16), CONV(2, 8, 3, 2, 1, false),
                             CONV3(3, 8)}},

    {"conv norm", 5, {BOARD(16), CONV3(1, 48), BATCHNORM(2)}},
    {"conv norm conv", 5, {BOARD(32), CONV3(1, 16), BATCHNORM(2), ACT(3, RELU), CONV3(4, 16),
                           BATCHNORM(5), CONV(6, 16, 3, 1, 1, true)}},
    {"conv norm skips", 3, {BOARD(16), CONV3(1, 16), BATCHNORM(2), ADD(3, 1), ACT(4, RELU),
                            CONV3(5, 16), BATCHNORM(6), ADD(7, 5), CONV3(8, 16), ADD(9, 8)}},
    {"conv norm strips", 3, {VARIABLE(3, 5, 8), CONV3(1, 8), BATCHNORM(2), ADD(3, 1), CONV3(4, 24),
                             BATCHNORM(5), CONV(6, 8, 3, 2, 1, false), BATCHNORM(7)}},
    {"conv norm odd", 3, {VARIABLE(3, 3, 5), CONV3(1, 7), BATCHNORM(2), ACT(3, RELU), CONV3(4, 3)}},
#define GATED(h, c) VARIABLE(h, 8, c), CONV3(1, c), BATCHNORM(2), POOL(3, false, 0, 0, 0), \
                    LINEAR(4, c), ACT(5, SIGMOID), MULTIPLY(3, 6), ADD(7, 1)
    {"conv norm gate", 3, {GATED(8, 16), CONV3(8, 16)}},
    {"conv norm gate strips", 3, {GATED(2, 8), ACT(8, RELU), CONV3(9, 8)}},
    {"conv norm gate odd", 4, {GATED(1, 5)}},

    {"batchnorm odd", 5, {VARIABLE(3, 1, 21), BATCHNORM(1)}},
    {"batchnorm one channel", 3, {BOARD(1), BATCHNORM(1)}},
    {"batchnorm vector", 9, {VARIABLE(1, 1, 40), BATCHNORM(1), ACT(2, TANH)}},
    {"batchnorm relu", 5, {BOARD(4), BATCHNORM(1), ACT(2, RELU)}},
    {"batchnorm add relu", 3, {BOARD(64), BOARD(64), BATCHNORM(1), ADD(3, 2), ACT(4, RELU)}},
    {"batchnorm gelu", 2, {VARIABLE(7, 1, 16), BATCHNORM(1), ACT(2, GELU)}},
    {"batchnorm frozen", 2, {BOARD(16), BATCHNORM(1), ACT(2, RELU)}, .frozen = 2},
    {"batchnorm first", 6, {INPUT(F32, 2, 1, 8), {OP_CAST, .in = {1}}, BATCHNORM(2)}},
    {"batchnorm after bias", 3, {BOARD(8), CONV(1, 8, 3, 1, 1, true), BATCHNORM(2)}},
    {"layernorm", 2, {VARIABLE(65, 1, 128), LAYERNORM(1)}},
    {"layernorm odd", 3, {VARIABLE(3, 1, 21), LAYERNORM(1)}},
    {"layernorm wide", 2, {VARIABLE(3, 1, 512), LAYERNORM(1)}},
    {"layernorm after linear", 3, {VARIABLE(5, 1, 16), LINEAR(1, 16), ADD(2, 1), LAYERNORM(3),
                                   ADD(4, 3)}},
    {"layernorm frozen", 2, {VARIABLE(5, 1, 16), LAYERNORM(1)}, .frozen = 2},
    {"layernorm first", 3, {INPUT(F32, 2, 1, 8), {OP_CAST, .in = {1}}, LAYERNORM(2)}},

    /* A slice cannot take an epilogue, so these activations run by themselves. */
#define ALONE(kind) 3, {VARIABLE(7, 1, 20), SLICE(1, CHANNELS, 1, 19), ACT(2, kind)}
    {"relu", ALONE(RELU)},
    {"clipped relu", ALONE(CLIPPED_RELU)},
    {"clipped square", ALONE(SCRELU)},
    {"tanh", ALONE(TANH)},
    {"sigmoid", ALONE(SIGMOID)},
    {"gelu", ALONE(GELU)},
    {"square", ALONE(SQUARE)},
    {"polynomial", 2, {BOARD(32), POLYNOMIAL(1)}},
    {"polynomial odd", 3, {VARIABLE(5, 1, 7), POLYNOMIAL(1)}},
    {"polynomial frozen", 2, {VARIABLE(5, 1, 16), POLYNOMIAL(1)}, .frozen = 2},
    {"polynomial first", 3, {INPUT(F32, 2, 1, 8), {OP_CAST, .in = {1}}, POLYNOMIAL(2)}},
    {"add", 3, {VARIABLE(5, 1, 7), VARIABLE(5, 1, 7), ADD(1, 2), ACT(3, RELU)}},
    {"add repeated", 3, {VARIABLE(1, 1, 32), BOARD(32), ADD(1, 2), ACT(3, TANH)}},
    {"add itself", 3, {VARIABLE(5, 1, 8), ADD(1, 1), ACT(2, TANH)}},
    {"multiply", 3, {VARIABLE(5, 1, 7), VARIABLE(5, 1, 7), MULTIPLY(1, 2)}},
    {"multiply repeated", 3, {VARIABLE(3, 2, 5), VARIABLE(1, 1, 5), MULTIPLY(1, 2)}},
    {"multiply itself", 3, {VARIABLE(5, 1, 8), MULTIPLY(1, 1), ACT(2, SIGMOID)}},
    {"dropout odd", 3, {VARIABLE(5, 1, 7), DROPOUT(1, 0.3f)}},
    {"dropout add", 2, {VARIABLE(65, 1, 32), VARIABLE(65, 1, 32), DROPOUT(1, 0.1f), ADD(3, 2)}},
    {"gelu dropout", 3, {VARIABLE(5, 1, 16), ACT(1, GELU), DROPOUT(2, 0.3f)}},
    {"gelu dropout twice", 2, {VARIABLE(5, 1, 7), ACT(1, GELU), DROPOUT(2, 0.3f), DROPOUT(3, 0.2f)}},
    {"linear gelu dropout", 3, {VARIABLE(9, 1, 8), LINEAR(1, 24), ACT(2, GELU), DROPOUT(3, 0.2f)}},
    {"linear add dropout", 3, {VARIABLE(9, 1, 7), LINEAR(1, 7), ADD(2, 1), DROPOUT(3, 0.2f)}},
    {"frozen linear gelu", 2, {VARIABLE(6, 1, 8), LINEAR(1, 8), ACT(2, GELU)}, .frozen = 2},

    {"concat channels", 2, {BOARD(16), BOARD(3), CONCAT(CHANNELS, 1, 2, 1)}},
    {"concat positions", 3, {BOARD(8), VARIABLE(1, 1, 8), CONCAT(POSITIONS, 2, 1)}},
    {"slice channels", 2, {BOARD(24), SLICE(1, CHANNELS, 8, 16)}},
    {"slice positions", 3, {VARIABLE(65, 1, 5), SLICE(1, POSITIONS, 1, 64), RESHAPE(2, 8, 8, 5)}},
    {"pool maximum", 2, {VARIABLE(7, 6, 16), POOL(1, true, 3, 2, 1)}},
    {"pool mean", 2, {VARIABLE(5, 5, 3), POOL(1, false, 3, 2, 1)}},
    {"pool all maximum", 3, {VARIABLE(3, 4, 5), POOL(1, true, 0, 0, 0)}},
    {"pool all mean", 3, {VARIABLE(65, 1, 32), POOL(1, false, 0, 0, 0)}},

    {"attention odd", 3, {VARIABLE(5, 1, 18), ATTENTION(2, true, 1)}},
    {"attention 64 pair bias", 2, {BOARD(96), ATTENTION(2, true, 1)}},
    {"attention 65", 2, {VARIABLE(65, 1, 192), ATTENTION(1, false, 1)}},
    {"attention 65 pair bias", 2, {VARIABLE(65, 1, 48), ATTENTION(2, true, 1)}},
    {"attention sample bias", 2, {VARIABLE(64, 1, 192), VARIABLE(2, 1, 4096),
                                  ATTENTION(2, true, 1, 2)}},
    {"attention wide head", 1, {VARIABLE(20, 1, 240), ATTENTION(1, false, 1)}},
    {"attention bias alone", 2, {INPUT(F32, 6, 1, 24), {OP_CAST, .in = {1}}, VARIABLE(2, 6, 6),
                                 ATTENTION(2, false, 2, 3)}},
    {"attention after linear", 2, {VARIABLE(9, 1, 8), LINEAR(1, 216), ATTENTION(1, true, 2)}},
#define TEMPLATES(x, tokens) {OP_LINEAR, .in = {x}, .channels = (tokens) * (tokens)}
    {"attention templates", 3, {BOARD(8), VARIABLE(3, 1, 16), TEMPLATES(2, 64), LINEAR(1, 72),
                                ATTENTION(3, false, 4, 3)}},
    {"attention templates alone", 1, {INPUT(F32, 64, 1, 24), {OP_CAST, .in = {1}},
                                      VARIABLE(2, 1, 4), TEMPLATES(3, 64), ATTENTION(2, true, 2, 4)}},
    {"attention templates odd", 2, {VARIABLE(5, 1, 18), VARIABLE(2, 1, 3), TEMPLATES(2, 5),
                                    ATTENTION(2, false, 1, 3)}},

    {"scores gathered", 5, {VARIABLE(1, 1, 36), INPUT(I16, 40, 1, 5), SCORES(1, 2, 0), LABEL,
                            CROSS_ENTROPY(0, 3, 4)}},
    {"scores of pairs", 4, {BOARD(68), INPUT(I16, 224, 1, 3), SCORES(1, 2, 32), LABEL, WEIGHT,
                            CROSS_ENTROPY(0.1f, 3, 4, 5)}},
    {"scores of squares", 3, {BOARD(48), INPUT(I16, 336, 1, 3), SCORES(1, 2, 22), LABEL,
                              CROSS_ENTROPY(0.1f, 3, 4)}},
    {"scores of packs", 3, {VARIABLE(5, 1, 24), INPUT(I16, 9, 1, 3), SCORES(1, 2, 8), LABEL,
                            CROSS_ENTROPY(0.1f, 3, 4)}},
    {"scores of odd pairs", 3, {VARIABLE(5, 1, 11), INPUT(I16, 9, 1, 2), SCORES(1, 2, 5),
                                INPUT(F32, 1, 1, 9), CROSS_ENTROPY(0.1f, 3, 4)}},
    {"cross entropy", 300, {VARIABLE(1, 1, 3), INPUT(F32, 1, 1, 3), WEIGHT,
                            CROSS_ENTROPY(0, 1, 2, 3)}},
    {"cross entropy wide", 4, {VARIABLE(1, 1, 1968), LABEL, CROSS_ENTROPY(0.05f, 1, 2)}},
    {"squared error", 37, {VARIABLE(1, 1, 1), INPUT(F32, 1, 1, 1), WEIGHT,
                           SQUARED_ERROR(1, 2, 3)}},

    {"net resnet", 4, {INPUT(U64, 1, 1, 8), {OP_PLANES, .in = {1}},
                       CONV3(2, 16), BATCHNORM(3), ACT(4, RELU),
                       CONV3(5, 16), BATCHNORM(6), ACT(7, RELU),
                       CONV3(8, 16), BATCHNORM(9), ADD(10, 5), ACT(11, RELU),
                       LINEAR(12, 2), RESHAPE(13, 1, 1, 128), LINEAR(14, 3), INPUT(F32, 1, 1, 3),
                       CROSS_ENTROPY(0, 15, 16),
                       LINEAR(12, 17), INPUT(I16, 30, 1, 3), SCORES(18, 19, 8), LABEL,
                       CROSS_ENTROPY(0, 20, 21)}},
    {"net projected shortcut", 4, {VARIABLE(4, 4, 8), CONV(1, 16, 3, 2, 1, false), BATCHNORM(2),
                                   CONV(1, 16, 1, 2, 0, false), BATCHNORM(4), ADD(3, 5),
                                   ACT(6, RELU)}},
    {"net squeeze and excite", 3, {BOARD(16), LINEAR(1, 16), POOL(2, false, 0, 0, 0), LINEAR(3, 4),
                                   ACT(4, TANH), LINEAR(5, 16), ACT(6, SIGMOID), MULTIPLY(2, 7),
                                   ADD(8, 1), ACT(9, RELU)}},
    {"net transformer", 2, {VARIABLE(65, 1, 16), LAYERNORM(1), LINEAR(2, 48), ATTENTION(2, true, 3),
                            LINEAR(4, 16), DROPOUT(5, 0.1f), ADD(1, 6), LAYERNORM(7), LINEAR(8, 32),
                            ACT(9, GELU), LINEAR(10, 16), ADD(7, 11), SLICE(12, POSITIONS, 0, 1)}},
};
/* clang-format on */

const size_t op_case_count = COUNT_OF(op_cases);
