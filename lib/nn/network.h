/* network.h: a graph planned on a back end, with its weights. Nothing allocates after
 * network_create. Calls that return nothing only queue work; faults surface in those that return a
 * Status. */
#pragma once
#include "nn/backend.h"
#include "nn/batch.h"
#include "nn/graph.h"

typedef struct Network Network;

typedef enum {
    NETWORK_INFER,    /* Outputs only, with batch norm folded and buffers reused. */
    NETWORK_VALIDATE, /* The same, and the losses. */
    NETWORK_TRAIN,
} NetworkMode;

typedef struct {
    NetworkMode mode;
    int max_batch;
    /* For checks. */
    bool unfused;          /* One kernel a node and no folding. */
    bool separate_buffers; /* No buffer is reused, and a sanitizer can guard the ends of each. */
} NetworkOptions;

/* The device memory that network_create would take, without taking any. */
MUST_CHECK Status network_estimate(Backend *be, const Graph *graph, const NetworkOptions *options,
                                   size_t *bytes, Error *err);
/* The back end and the graph must outlive the net. Set or initialise the weights before use. */
MUST_CHECK Status network_create(Backend *be, const Graph *graph, const NetworkOptions *options,
                                 Network **out, Error *err);
void network_free(Network *net); /* Accepts NULL. */

/* Where batch norms are folded, the folded parameters are drawn directly. */
void network_initialize(Network *net, uint64_t seed);
/* graph_weight_count() floats, laid out for the graph given to network_create, whatever the mode.
 */
void network_set_weights(Network *net, const float *weights);
MUST_CHECK Status network_get_weights(Network *net, float *weights,
                                      Error *err); /* NETWORK_TRAIN only. */
/* Element 0, which no parameter uses, is the sum of the scaled losses. */
MUST_CHECK Status network_get_gradients(Network *net, float *gradients,
                                        Error *err); /* NETWORK_TRAIN only. */

/* Runs the first n (1 to max_batch) samples, with running statistics and no dropout, and adds to
 * the loss totals unless the mode is NETWORK_INFER. The batch is free again on return. A sample's
 * results do not depend on the others, or on n. */
void network_forward(Network *net, const Batch *batch, int n);
/* Copies an output node's results of the last pass: n * shape_count(its shape) floats. */
MUST_CHECK Status network_read(Network *net, NodeId output, float *values, Error *err);

/* NETWORK_TRAIN only. A training pass, forward and backward, which adds to the gradients and the
 * loss totals. With `all_reduce`, the gradient hook is called: pass it for the last batch of a
 * step.
 */
void network_backprop(Network *net, const Batch *batch, int n, Noise noise, bool all_reduce);

/* A loss node's totals since they were last taken. Its mean is loss / weight, without its scale.
 * This waits for the device, so on a GPU do it now and then, not at every step. */
MUST_CHECK Status network_take_loss(Network *net, NodeId loss, LossTotals *totals, Error *err);
MUST_CHECK Status network_sync(Network *net, Error *err);

/* For data parallelism. During the backward pass `ready` gets ranges of the gradients (in device
 * memory) as they become final, from the end of the array down until all are covered; `finish`
 * comes last. A GPU records these calls once and replays them, so there they may only use
 * Collectives. */
typedef struct {
    void (*ready)(void *context, float *gradients, size_t count);
    void (*finish)(void *context);
    void *context;
    size_t min_count; /* Ranges are joined until they are this long. */
} GradientHook;

void network_set_gradient_hook(Network *net,
                               const GradientHook *hook); /* Before any network_backprop. */
