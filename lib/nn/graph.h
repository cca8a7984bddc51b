/* graph.h: what a net computes, with no device, batch size or weights. A node may only use earlier
 * nodes, so ids are an order of evaluation. Once built, a graph can be shared between threads. */
#pragma once
#include "base/error.h"
#include "nn/formulas.h"
#include "nn/tensor.h"

typedef struct Graph Graph;
typedef int NodeId;  /* From 1 to graph_node_count(). 0: none. */
typedef int ParamId; /* From 1 to graph_param_count(). 0: none. */

enum { NODE_MAX_INPUTS = 4, NODE_MAX_PARAMS = 4, NODE_NAME_SIZE = 96 };

/* For each op: its inputs in order ([optional]); the NodeSpec fields that it reads; and in braces
 * its parameters, in the order of Node.params. kernels.h has the exact maths. */
typedef enum {
    OP_INPUT,         /* type (F32, I16 or U64), shape. Filled by the caller for each batch. */
    OP_PLANES,        /* U64 plus, [U64 minus], [F32 values], each of C elements -> {8, 8, C} */
    OP_CAST,          /* An F32 input -> the same as an activation. */
    OP_EMBEDDING,     /* I16 {h, w, k}; vocabulary, channels, bias, buckets, factorised ->
                       * {h, w, channels}, the sum of k rows each. {weight [vocabulary, channels],
                       * bias, factor [vocabulary / buckets, channels]} */
    OP_PARAMETER,     /* shape: the same learned values for every sample. {weight [h * w, c]} */
    OP_LINEAR,        /* x; channels, bias. On every position. {weight [channels, x.c], bias} */
    OP_BUCKET_LINEAR, /* x {1, 1, c}, an I16 bucket; buckets, channels, bias.
                       * {weight [buckets * channels, c], bias} */
    OP_CONV,          /* x; channels, kernel, stride, padding, bias.
                       * {weight [channels, kernel, kernel, x.c], bias} */
    OP_BATCHNORM,     /* x; epsilon, momentum. {weight, bias, running_mean, running_var} */
    OP_LAYERNORM,     /* x; epsilon. {weight, bias} */
    OP_ACTIVATION,    /* x; activation */
    OP_POLYNOMIAL,    /* x -> x + a (x^2 - 1). {weight [c], which is a and starts at 0.15} */
    OP_ADD,           /* a, b: of one shape, or one of them {1, 1, c} and used at every position. */
    OP_MULTIPLY,      /* Likewise. In both, Node.spec has the smaller input second. */
    OP_CONCAT,        /* Two to four inputs; axis. Along positions the result is {total, 1, c}. */
    OP_SLICE,         /* x; axis, start, length. Along positions the result is {length, 1, c}. */
    OP_RESHAPE,       /* x; shape. The elements keep their channels-last order. */
    OP_POOL,          /* x; maximum, kernel (0: all positions -> {1, 1, c}), stride, padding */
    OP_ATTENTION,     /* qkv {h, w, 3 D}, [a bias of heads * T * T elements]; heads, bias (a learned
                       * one for each pair of tokens) -> {h, w, D}. {pair_bias [heads, T, T]} */
    OP_DROPOUT,       /* x; rate */
    OP_SCORES,        /* x, I16 candidates {K, 1, indices}; pair_width, scale -> F32 {1, 1, K}, with
                       * -infinity for padding. Only a loss or the caller may read it. */
    OP_CROSS_ENTROPY, /* x, an I16 label or F32 targets like x, [F32 weight]; scale, smoothing */
    OP_SQUARED_ERROR, /* x, F32 targets like x, [F32 weight]; scale */
    OP_COUNT
} OpKind;

typedef enum { AXIS_CHANNELS, AXIS_POSITIONS } Axis;

/* Leave at zero what the op does not read, and what should take its default. */
typedef struct {
    OpKind op;
    const char *name; /* Unique; copied. Parameters are named "NAME.weight" and so on. */
    NodeId in[NODE_MAX_INPUTS];
    ElementType type;
    Shape shape;
    int channels, vocabulary, buckets /* 1 */, heads, pair_width;
    int kernel, stride /* 1 */, padding;
    Axis axis;
    int start, length;
    Activation activation;
    bool bias, maximum, factorised;
    float epsilon /* 1e-5 */, momentum /* 0.1 */, scale /* 1 */, rate, smoothing;
    /* Of the first parameter. Defaults: uniform within 1 / sqrt(fan-in) for matmuls and their
     * biases, normal with deviation 0.02 for embeddings and parameters, 1 for norms, else 0. */
    Init init;
    bool limited; /* The optimiser keeps its parameters within weight_limit. */
} NodeSpec;

typedef struct {
    NodeSpec spec; /* With the defaults filled in. */
    Shape shape;   /* Of one sample's result. A loss has none. */
    ParamId params[NODE_MAX_PARAMS];
    bool output;
} Node;

/* Weights, gradients, moments and averages are all arrays of graph_weight_count() floats, in which
 * a parameter takes [offset, offset + count). What lies between parameters is zero. */
typedef struct {
    char name[NODE_NAME_SIZE + 16];
    NodeId node;
    int rank, dims[4];
    size_t offset, count;
    Init init;
    bool statistic; /* Kept by batch norm, not learned. */
    bool decayed;   /* Weights of matmuls and embeddings; not biases, norms or the like. */
    bool frozen;
} Param;

static inline bool param_is_trained(const Param *param) {
    return !param->statistic && !param->frozen;
}

MUST_CHECK Status graph_create(Graph **out, Error *err);
void graph_free(Graph *graph); /* Accepts NULL. */

/* Checks the node and works out its shape and parameters. On failure the graph is unchanged, and
 * err names the node and the cause: "node 'skip': cannot add 8x8x64 and 8x8x32". */
MUST_CHECK Status graph_add(Graph *graph, const NodeSpec *spec, NodeId *out, Error *err);
/* Lets network_read fetch this node, which must not be an input or a loss. A net runs only what its
 * outputs and losses need. */
void graph_mark_output(Graph *graph, NodeId id);
void graph_unmark_output(Graph *graph, NodeId id);
/* Training leaves the node's parameters alone; a frozen batch norm uses its running statistics. */
void graph_freeze(Graph *graph, NodeId id);

/* Pointers to nodes and parameters last until the next graph_add. */
int graph_node_count(const Graph *graph);
const Node *graph_node(const Graph *graph, NodeId id);
NodeId graph_find_node(const Graph *graph, const char *name);
int graph_param_count(const Graph *graph);
const Param *graph_param(const Graph *graph, ParamId id);
ParamId graph_find_param(const Graph *graph, const char *name);

size_t graph_weight_count(const Graph *graph);
size_t graph_trainable_count(const Graph *graph); /* Without statistics and frozen parameters. */
/* Of the matmuls in one sample's forward pass, by the direct method, two to a multiply-add. */
uint64_t graph_flops(const Graph *graph);
uint64_t graph_node_flops(const Graph *graph, NodeId id);

/* Fills graph_weight_count() floats with what network_initialize would choose. */
void graph_initialize(const Graph *graph, uint64_t seed, float *weights);

/* A copy in which each batch norm that alone reads a conv or linear node is folded into it: that
 * node gains a bias, and the norm becomes a reshape that changes nothing. An embedding's factor is
 * added into each of its buckets. Node ids and names stay. */
MUST_CHECK Status graph_fold(const Graph *graph, Graph **folded, Error *err);
void graph_fold_weights(const Graph *graph, const float *weights, const Graph *folded,
                        float *folded_weights);

const char *op_name(OpKind op);               /* "conv", "batchnorm", "cross_entropy", ... */
const char *activation_name(Activation kind); /* "none", "relu", "clipped_relu", ... */
bool activation_from_name(const char *name, Activation *out); /* Also "crelu" and "screlu". */
