/* lc0.h: lc0's ResNets, and how their protobuf files and our configs name each other's parts.
 * docs/lc0.md says which nets those are. */
#pragma once
#include "base/buffer.h"
#include "model/net.h"

enum { LC0_MAGIC = 0x1c0, LC0_PLANES = 112, LC0_TAPS = 9 };

/* Field numbers, message by message. */
enum { NET_MAGIC = 1, NET_VERSION = 3, NET_FORMAT = 4, NET_WEIGHTS = 10, NET_ONNX = 11 };
enum { FORMAT_ENCODING = 1, FORMAT_KIND = 2 };
enum {
    KIND_INPUT = 1,
    KIND_OUTPUT,
    KIND_BODY,
    KIND_POLICY,
    KIND_VALUE,
    KIND_MOVES_LEFT,
    KIND_ACTIVATION
};
enum { WEIGHTS_STEM = 1, WEIGHTS_BLOCK = 2, WEIGHTS_ENCODER = 27 };
enum { BLOCK_SE = 3 };
enum { CONV_WEIGHTS = 1, CONV_BIAS, CONV_MEAN, CONV_VARIANCE, CONV_SCALE, CONV_SHIFT };
enum { TENSOR_MIN = 1, TENSOR_MAX, TENSOR_BYTES, TENSOR_ENCODING };

/* The values of those fields. */
enum { ENCODING_LINEAR16 = 1 };
enum { BODY_PLAIN = 3, BODY_SE, BODY_ONNX };
enum { POLICY_CLASSICAL = 1, POLICY_CONVOLUTIONAL };
enum { VALUE_SCALAR = 1, VALUE_WDL };

typedef struct {
    int width, blocks;
    int squeeze;    /* 0 without squeeze-and-excitation. */
    bool has_norms; /* Otherwise its convolutions have biases. */
    bool has_conv_policy, has_wdl;
    int policy_planes;
    int value_planes, value_width;
    int left_planes, left_width; /* 0 without a moves-left head. */
} Lc0Shape;

/* A node of ours that has weights, and where lc0 keeps them. */
typedef struct {
    const char *node;
    int field;      /* Of a Conv message, or else of the matrix. */
    int bias_field; /* 0 for a Conv. */
} Lc0Layer;

/* Each list ends with a layer that has no node. */
extern const Lc0Layer lc0_block_layers[], lc0_se_layers[];

enum {
    LC0_STEM,
    LC0_POLICY_CONV,
    LC0_POLICY_OUT,
    LC0_VALUE_CONV,
    LC0_VALUE_HIDDEN,
    LC0_VALUE_OUT,
    LC0_LEFT_CONV,
    LC0_LEFT_HIDDEN,
    LC0_LEFT_OUT,
    LC0_OUTER_LAYERS
};
typedef struct {
    Lc0Layer items[LC0_OUTER_LAYERS + 1];
} Lc0Layers;
/* Those that lie directly in the Weights message: the stem and the heads. */
Lc0Layers lc0_outer_layers(const Lc0Shape *shape);

/* configs/lc0-6x64.ini is this for Maia's shape. */
MUST_CHECK Status lc0_config(const Lc0Shape *shape, Config **out, Error *err);
/* Changes the few tensors whose order or scale differs, from lc0's to ours or back. */
MUST_CHECK Status lc0_convert_weights(Weights *weights, bool to_lc0, Error *err);

/* Whether it has the parts that every lc0 ResNet has. */
bool lc0_shape_is_whole(const Lc0Shape *shape);

MUST_CHECK Status lc0_read(const char *path, const Config *unused, Net **out, Error *err);
MUST_CHECK Status lc0_net_write(const Net *net, const char *path, Error *err);
