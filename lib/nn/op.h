/* op.h: what an op is. Private to lib/nn. Each op is written once, in ops/, over the kernel table.
 */
#pragma once
#include "nn/backend.h"
#include "nn/graph.h"

/* A node on its way into a graph. */
typedef struct {
    NodeSpec spec;                   /* The op fills in its defaults. */
    const Node *in[NODE_MAX_INPUTS]; /* NULL where absent. */
    Shape shape;                     /* The op sets this... */
    Param params[NODE_MAX_PARAMS];   /* ...and these, through define_param. */
} Definition;

/* One op bound to its memory. */
typedef struct Call {
    Backend *be;
    const NodeSpec *spec;
    Tensor in[NODE_MAX_INPUTS], out;
    Grad din[NODE_MAX_INPUTS];
    void *dout;
    float *params[NODE_MAX_PARAMS], *dparams[NODE_MAX_PARAMS];
    const void *params_cast[NODE_MAX_PARAMS]; /* The same in the activation type. */
    Epilogue epilogue;
    Workspace workspace;
    bool learning; /* This pass goes on to backward. */
    bool frozen;
    Dropout dropout;    /* Of this node or of one fused into it, as it is while learning. */
    float *dinput_bias; /* See Step.sums_bias_of. */
    LossTotals *totals;
    float *objective;
    /* As in Step. */
    const struct Call *before, *after;
    Activation input_activation;
    void *pooled, *dpooled;
} Call;

/* What an input may be. */
enum {
    TAKES_ACTIVATION = 1,
    TAKES_SCORES = 2,
    TAKES_F32 = 4,
    TAKES_I16 = 8,
    TAKES_U64 = 16,
    TAKES_NOTHING = 32, /* It may be left out. */
};

/* What the schedule may fuse an op with. */
enum {
    FUSES_RESIDUAL = 1,
    FUSES_ACTIVATION = 2,
    FUSES_EPILOGUE = 3,
    FUSES_DROPOUT = 4,
    FUSES_BIAS_SUM = 8, /* Its reader may sum the gradient of its parameter BIAS_PARAM. */
};

enum { BIAS_PARAM = 1, FACTOR_PARAM = 2 };

/* The values that must last until backward. */
typedef enum { SAVES_NOTHING = 0, SAVES_INPUTS = 1, SAVES_OUTPUT = 2, SAVES_BOTH = 3 } Saves;

typedef struct {
    const char *name;
    unsigned takes[NODE_MAX_INPUTS]; /* 0: there is no such input. */
    unsigned fuses;
    bool loss;
    Status (*define)(Definition *d, Error *err);
    /* The rest are optional. */
    uint64_t (*flops)(const Node *node, const Node *first_input);
    Saves (*saves)(const NodeSpec *spec);
    WorkspaceSize (*needs)(const Call *call);
    void (*prepare)(const Call *call);
    void (*forward)(const Call *call);
    void (*backward)(const Call *call);
} Op;

extern const Op op_input, op_planes, op_cast, op_embedding, op_parameter, op_linear,
    op_bucket_linear, op_conv, op_batchnorm, op_layernorm, op_activation, op_polynomial, op_add,
    op_multiply, op_concat, op_slice, op_reshape, op_pool, op_attention, op_dropout, op_scores,
    op_cross_entropy, op_squared_error;

extern const Op op_split_norm; /* Of no node: see Step.norm. */

const Op *op_of(OpKind kind);

/* Limits that keep every product of sizes inside 64 bits. */
enum { MAX_EXTENT = 1 << 20, MAX_SAMPLE_ELEMENTS = 1 << 26, MAX_WINDOW = 64 };

/* Helpers for Op.define. Messages leave out the node's name, which graph_add supplies. */

typedef struct {
    char text[40];
} ShapeText;

ShapeText shape_text(Shape shape); /* "8x8x64" */
MUST_CHECK Status check_range(const char *what, int value, int low, int high, Error *err);
MUST_CHECK Status check_shape(Shape shape, Error *err);
/* Checks kernel, stride and padding, and sets the shape that sliding them over the input gives. */
MUST_CHECK Status define_window(Definition *d, int channels, Error *err);
/* Declares parameter `slot`. Unused trailing dims are 0. */
Param *define_param(Definition *d, int slot, const char *suffix, const int dims[4], Init init);
Status define_same_shape(Definition *d, Error *err);

static inline Init init_constant(float value) { return (Init){INIT_CONSTANT, value}; }

static inline size_t whole_weight_blocks(size_t count) { return ROUND_UP(count, WEIGHT_BLOCK); }

Saves saves_inputs(const NodeSpec *spec);

/* dst (+)= src, which may differ in type but not in size. */
void copy_tensor(Backend *be, Tensor dst, Tensor src, bool accumulate);

/* The same shape and type over other memory. */
static inline Tensor tensor_at(Tensor t, void *data) {
    t.data = data;
    return t;
}
