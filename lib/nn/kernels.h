/* kernels.h: the table of kernels that makes a back end. Valid C and C++.
 *
 * - Argument structs are in host memory and last only for the call. All pointers inside them, and
 *   all other pointer arguments, are device memory. Tensors start at multiples of 256 bytes and
 *   parameters at multiples of 64.
 * - Tensors have the back end's activation type unless a comment says otherwise. `dy` has the shape
 *   and type of y. Parameters, their gradients and all statistics are F32.
 * - Parameter gradients (`float *d...`) always accumulate; NULL means frozen or absent.
 * - Outputs never overlap inputs, and a backward kernel leaves dy alone, except as Epilogue says.
 * - Kernels return nothing and allocate nothing; faults surface at Device.sync.
 * - The same call gives the same bits. Outside training, a sample's result does not depend on the
 *   batch around it. cpu/portable is the reference for all of them. */
#pragma once
#include "nn/formulas.h"
#include "nn/tensor.h"

typedef struct Backend Backend;
typedef struct SplitNorm SplitNorm;
typedef struct SplitActivation SplitActivation;

/* y = activation(result + residual), where the residual is optional and shaped like y.
 * In training the activation is never one that needs its input. A backward kernel first multiplies
 * dy by activation_slope(y), and may do so in place. With a residual it must: the graph then takes
 * dy as the residual's gradient. By then the residual's own memory may have been reused. */
typedef struct {
    const void *residual;
    Activation activation;
} Epilogue;

/* Memory that the graph plans for a kernel, which states its needs once, at the largest batch and
 * with no valid pointers (optional ones are non-NULL if they will be present). */
typedef struct {
    size_t state_bytes, scratch_bytes;
} WorkspaceSize;

typedef struct {
    void *state;   /* This node's own: prepared weights, or what forward saves for backward. */
    void *scratch; /* Shared by all nodes, so good for one call. */
    int max_batch; /* The batch that the sizes were asked for; choose algorithms by this, not n. */
    bool training; /* Whether the net can run backward. Constant, like max_batch. */
} Workspace;

/* A convolution, or with kernel = stride = 1 and padding = 0 a linear layer on every position. */
typedef struct {
    Tensor x, y; /* A linear layer's y may be F32. */
    int kernel, stride, padding;
    const float *weight;     /* [y.c, kernel, kernel, x.c] */
    const void *weight_cast; /* The same in the activation type. */
    const float *bias;       /* [y.c], optional */
    Epilogue epilogue;
    Workspace workspace;
    const void *bias_cast; /* The bias in the activation type. */
    /* The rest are optional, and only for back ends that set shares_work. */
    const SplitNorm *norm_before, *norm_after;                   /* Of a convolution. */
    const SplitActivation *activation_before, *activation_after; /* Of a linear layer. */
    /* Of a linear layer: x came out of this, and dx, which does not accumulate, is before it. */
    Activation x_activation;
} MatmulArgs;

/* A linear layer with no bias or epilogue, which its only reader runs, or does without. */
typedef struct {
    MatmulArgs matmul;
    Grad dx;
    float *dweight;
} SplitLinear;

typedef struct {
    WorkspaceSize (*needs)(Backend *be, const MatmulArgs *a); /* Optional. */
    /* Optional. Called before forward whenever the weights have changed. */
    void (*prepare)(Backend *be, const MatmulArgs *a);
    void (*forward)(Backend *be, const MatmulArgs *a);
    void (*backward)(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias);
} MatmulKernels;

/* y = epilogue((x - mean) * rstd * gamma + beta), by channel. */
typedef struct {
    Tensor x, y;
    const float *gamma, *beta;
    float *running_mean, *running_variance;
    float *mean, *rstd; /* [c]: what forward used, saved for backward. */
    /* True: use the batch's statistics, and move the running ones towards them by `momentum`, with
     * the unbiased variance, unless they are not finite. False: use the running ones. */
    bool batch_statistics;
    float momentum, epsilon;
    Epilogue epilogue;
} BatchNormArgs;

/* A batch norm in training that alone reads a convolution with no bias or epilogue, and whose own
 * activation is a ReLU or none. That convolution has it as norm_after: forward, it finds the
 * statistics; backward, it is given rubbish for dy, and works its own out from the norm's. The
 * other halves are to write y, and to undo the activation and sum over dy. A convolution that reads
 * y and has it as norm_before does those, before its forward pass and after its backward one, and
 * otherwise split_norm does. */
struct SplitNorm {
    BatchNormArgs norm;
    void *dy;
    float *dgamma, *dbeta;
    float *sums; /* The kernels' own: [2, c], or with a gate [2 + 4 n, c]. */
    /* For squeeze-and-excitation, each [n, c]. The normalised x is multiplied by the gate before
     * the epilogue. Its mean over the positions is written to `pooled` with the statistics. */
    const void *gate;
    Grad dgate;
    void *pooled;
    const void *dpooled; /* Optional. */
};

/* Normalises the channels of each position. */
typedef struct {
    Tensor x, y;
    const float *gamma, *beta;
    float *mean, *rstd; /* [rows]: saved for backward. */
    float epsilon;
    float *dx_sums; /* Optional, with shares_work: backward adds the rows that it leaves in dx. */
} LayerNormArgs;

/* The mask of dropout_bits and dropout_factor. Backward draws it again, unless the back end
 * keeps it. A rate of 0 keeps every element, and needs no noise. */
typedef struct {
    float rate;
    uint32_t stream;
    const Noise *noise;
} Dropout;

/* y = activation(x) * mask + residual, in one pass. With ACT_NONE this is plain dropout. */
typedef struct {
    Tensor x, y; /* Backward may read only the one that activation_slope takes, if any. */
    Activation kind;
    Dropout dropout;      /* Never with a slope that is found from y. */
    const void *residual; /* Optional, and only with ACT_NONE. Backward ignores it. */
    Workspace workspace;
} ActivationArgs;

/* An activation that alone reads a linear layer with no epilogue. That layer has it as
 * activation_after, and runs it forward. One that alone reads it in turn may have it as
 * activation_before, and then runs it backward, with no need to store its own dx. */
struct SplitActivation {
    ActivationArgs activation;
    void *dx;     /* Never accumulates. */
    float *dbias; /* As in activation_backward. */
};

/* The values that the slope is found from, or NULL if it is 1. */
static inline const void *activation_saved(const ActivationArgs *a) {
    if (a->kind == ACT_NONE) return NULL;
    return activation_needs_input(a->kind) ? a->x.data : a->y.data;
}

/* y = x + a[c] * (x * x - 1) */
typedef struct {
    Tensor x, y;
    const float *a;
} PolynomialArgs;

/* y = epilogue(a + b) or epilogue(a * b). b is shaped like a, or is [n, 1, 1, c] and serves every
 * position. Backward of a sum reads neither. da and db are never the same memory. */
typedef struct {
    Tensor a, b, y;
    bool multiply;
    Epilogue epilogue;
} CombineArgs;

/* dst[r * dst_stride + i] (+)= src[r * src_stride + i] for r < rows, i < width, in elements. The
 * source is F32 or the activation type, and so is a destination of F32; both lie at any element
 * offset. A src_stride of 0 repeats one row. */
typedef struct {
    void *dst;
    const void *src;
    ElementType dst_type, src_type;
    size_t rows, width, dst_stride, src_stride;
    bool accumulate;
} CopyArgs;

/* Maximum (its gradient goes to the first one in reading order) or mean (padding counts as zeros).
 * A global pool has a window of x.h by x.w. Backward may read x only for a maximum, and never y. */
typedef struct {
    Tensor x, y;
    bool maximum;
    int window_h, window_w, stride, padding;
} PoolArgs;

enum { MAX_BUCKETS = 64 }; /* Of an embedding or a linear layer. */

/* y[position] = epilogue(bias + the sum of table rows indices[position, 0..indices.c)). One index a
 * position is an embedding; many are a sparse layer, such as an NNUE's feature transformer.
 *
 * The table is `buckets` equal runs of rows. A position uses the bucket that holds its first index,
 * or bucket 0 if none does, and skips every index outside that bucket. With a factor, row i of each
 * bucket stands for itself plus factor[i], added to each other first. dfactor is the sum of
 * dtable's buckets both before and after a backward call, so a kernel may add to it or work it out
 * afresh. */
typedef struct {
    Tensor indices; /* I16 */
    Tensor y;
    const float *table;  /* [vocabulary, y.c] */
    const float *bias;   /* [y.c], optional */
    const float *factor; /* [vocabulary / buckets, y.c], optional */
    int vocabulary, buckets;
    Epilogue epilogue;
    Workspace workspace;
} EmbeddingArgs;

/* A linear layer in which each sample picks its weights, such as an NNUE's output buckets:
 * y[n] = weight[bucket[n]] x[n] + bias[bucket[n]], or zeros for a bucket out of range. */
typedef struct {
    Tensor x, y;           /* One position a sample. y may be F32. */
    const int16_t *bucket; /* [n] */
    int buckets;
    const float *weight;     /* [buckets, y.c, x.c] */
    const void *weight_cast; /* The same in the activation type. */
    const float *bias;       /* [buckets, y.c], optional */
    Workspace workspace;
} BucketLinearArgs;

enum { ATTENTION_MAX_TOKENS = 128, ATTENTION_MAX_HEAD_WIDTH = 128 };

/* y = softmax(q k^T / sqrt(d) + biases) v for each head, over T = h * w tokens, d = y.c / heads. */
typedef struct {
    Tensor qkv; /* [n, T, 3, heads, d] */
    Tensor y;   /* [n, T, heads, d] */
    int heads;
    const float *pair_bias;  /* [heads, T queries, T keys], optional */
    const void *sample_bias; /* [n, heads, T, T] activations, optional */
    Workspace workspace;
    /* Both are optional, and only for back ends that set shares_work. */
    const SplitLinear *bias_layer; /* Has yet to make sample_bias. */
    float *dqkv_sums;              /* Backward adds the rows of dqkv, which does not accumulate. */
} AttentionArgs;

/* y[n, square, c] = (bit `square` of plus[n, c] - that of minus[n, c]) * values[n, c] */
typedef struct {
    Tensor y;
    const uint64_t *plus, *minus; /* minus is optional. */
    const float *values;          /* Optional: ones. */
} PlanesArgs;

/* Scores K candidates, each a list of candidates.c indices. With a pair_width D, the first two are
 * positions p and q, worth pair_scale * dot(x[p, 0..D), x[q, D..2D)). Every other index adds that
 * element of the flattened sample. A term with an index out of range adds nothing. The list ends at
 * the first candidate whose first index is negative; it and all later ones score -infinity. */
typedef struct {
    Tensor x;          /* May be F32. */
    Tensor candidates; /* I16 [n, K, 1, indices] */
    Tensor y;          /* F32 [n, 1, 1, K], and so is dy. */
    int pair_width;
    float pair_scale;
} ScoresArgs;

/* Running sums over samples, each term times the sample's weight. */
typedef struct {
    double loss, weight;
    double correct; /* Cross-entropy: the first largest x is the (first largest) target. */
} LossTotals;

/* A loss over the K elements of each sample, and its gradient, in one call. The objective is
 * scale / n * sum(weight * loss). A sample of weight 0, or with a label outside [0, K), adds
 * nothing and has a zero gradient. Cross-entropy: an x of -infinity is masked out, and `smoothing`
 * of the target is spread evenly over the rest. A label on a masked x gives an infinite loss; soft
 * targets there are ignored. Squared error: the mean over K. */
typedef struct {
    Tensor x;              /* F32 or the activation type. */
    const int16_t *labels; /* [n]; cross-entropy only. */
    const float *targets;  /* [n, K], where there are no labels. */
    const float *weights;  /* [n], optional: ones. */
    float scale, smoothing;
    LossTotals *totals;    /* Added to. */
    float *objective;      /* Added to; NULL outside training. */
    Activation activation; /* Of x, for a squared error; only with shares_work. */
} LossArgs;

typedef struct {
    float gradient_norm; /* Of the last update, scaled but not clipped. */
    uint32_t refused;    /* How many updates met a value that was not finite. */
} UpdateStatus;

/* One whole update over arrays of `count` floats, a multiple of WEIGHT_BLOCK:
 * 1. norm = gradient_scale * |gradients of trained blocks|, stored in status.
 * 2. If it or gradients[0] (the objective, in a block that is never trained) is not finite, count a
 *    refusal. Otherwise apply weight_update to trained blocks, store them in weights_cast too, and
 *    move the EMA of all blocks.
 * 3. Either way, clear all gradients. */
typedef struct {
    OptimizerConfig config;
    size_t count;
    float *weights, *gradients;
    float *first, *second; /* Moments. SGD has no second. */
    float *ema;            /* Optional. */
    void *weights_cast;    /* NULL where activations are F32. */
    const uint8_t *flags;  /* [count / WEIGHT_BLOCK] */
    const UpdateScalars *scalars;
    UpdateStatus *status;
} UpdateArgs;

typedef struct {
    MatmulKernels conv, linear; /* 1x1 convolutions of stride 1 go to `linear`. */
    /* Optional. Follows the last of a net's calls to `prepare`, which may leave their work to it.
     */
    void (*finish_preparing)(Backend *be);

    /* Whether its kernels take on their neighbours' work, as their arguments describe. */
    bool shares_work;
    void (*split_norm)(Backend *be, const SplitNorm *s);
    void (*split_norm_backward)(Backend *be, const SplitNorm *s);

    void (*batchnorm)(Backend *be, const BatchNormArgs *a);
    void (*batchnorm_backward)(Backend *be, const BatchNormArgs *a, void *dy, Grad dx,
                               float *dgamma, float *dbeta);
    void (*layernorm)(Backend *be, const LayerNormArgs *a);
    void (*layernorm_backward)(Backend *be, const LayerNormArgs *a, const void *dy, Grad dx,
                               float *dgamma, float *dbeta);

    WorkspaceSize (*activation_needs)(Backend *be, const ActivationArgs *a); /* Optional. */
    void (*activation)(Backend *be, const ActivationArgs *a);
    /* With `dbias`, dx does not accumulate, and its rows are added to dbias too: that is the bias
     * gradient of the matmul before. Only back ends that set activation_sums_bias are given it. */
    void (*activation_backward)(Backend *be, const ActivationArgs *a, const void *dy, Grad dx,
                                float *dbias);
    bool activation_sums_bias;
    void (*polynomial)(Backend *be, const PolynomialArgs *a);
    void (*polynomial_backward)(Backend *be, const PolynomialArgs *a, const void *dy, Grad dx,
                                float *da);
    void (*combine)(Backend *be, const CombineArgs *a);
    void (*combine_backward)(Backend *be, const CombineArgs *a, void *dy, Grad da, Grad db);

    void (*copy)(Backend *be, const CopyArgs *a);
    /* sums[i] += x[sample, i] over the batch: the gradient of a parameter that was repeated. */
    void (*sum_samples)(Backend *be, Tensor x, float *sums);
    void (*pool)(Backend *be, const PoolArgs *a);
    void (*pool_backward)(Backend *be, const PoolArgs *a, const void *dy, Grad dx);

    void (*planes)(Backend *be, const PlanesArgs *a);
    WorkspaceSize (*embedding_needs)(Backend *be, const EmbeddingArgs *a); /* Optional. */
    void (*embedding)(Backend *be, const EmbeddingArgs *a);
    void (*embedding_backward)(Backend *be, const EmbeddingArgs *a, void *dy, float *dtable,
                               float *dbias, float *dfactor);

    WorkspaceSize (*bucket_linear_needs)(Backend *be, const BucketLinearArgs *a); /* Optional. */
    void (*bucket_linear)(Backend *be, const BucketLinearArgs *a);
    void (*bucket_linear_backward)(Backend *be, const BucketLinearArgs *a, const void *dy, Grad dx,
                                   float *dweight, float *dbias);

    WorkspaceSize (*attention_needs)(Backend *be, const AttentionArgs *a); /* Optional. */
    void (*attention)(Backend *be, const AttentionArgs *a);
    void (*attention_backward)(Backend *be, const AttentionArgs *a, const void *dy, Grad dqkv,
                               float *dpair_bias, Grad dsample_bias);

    WorkspaceSize (*scores_needs)(Backend *be, const ScoresArgs *a); /* Optional. */
    void (*scores)(Backend *be, const ScoresArgs *a);
    void (*scores_backward)(Backend *be, const ScoresArgs *a, const float *dy, Grad dx);
    void (*cross_entropy)(Backend *be, const LossArgs *a, Grad dx);
    void (*squared_error)(Backend *be, const LossArgs *a, Grad dx);

    /* weights[i] = init_from_bits(init, philox(seed, i, 0, stream, 0)) */
    void (*initialize)(Backend *be, float *weights, size_t count, Init init, uint64_t seed,
                       uint32_t stream);
    void (*update)(Backend *be, const UpdateArgs *a);
} Kernels;
