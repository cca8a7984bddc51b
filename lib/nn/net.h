/* net.h: a graph planned on a back end, with its weights. Nothing allocates after net_create.
 * Calls that return nothing only queue work; faults surface in those that return a Status. */
#pragma once
#include "nn/backend.h"
#include "nn/batch.h"
#include "nn/graph.h"

typedef struct Net Net;

typedef enum {
    NET_INFER,    /* Outputs only, with batch norm folded and buffers reused. */
    NET_VALIDATE, /* The same, and the losses. */
    NET_TRAIN,
} NetMode;

typedef struct {
    NetMode mode;
    int max_batch;
    bool unfused; /* One kernel a node and no folding, to check the fusion against. */
} NetOptions;

/* The device memory that net_create would take, without taking any. */
MUST_CHECK Status net_estimate(Backend *be, const Graph *graph, const NetOptions *options,
                               size_t *bytes, Error *err);
/* The back end and the graph must outlive the net. Set or initialise the weights before use. */
MUST_CHECK Status net_create(Backend *be, const Graph *graph, const NetOptions *options, Net **out,
                             Error *err);
void net_free(Net *net); /* Accepts NULL. */

void net_initialize(Net *net, uint64_t seed);
/* graph_weight_count() floats, laid out for the graph given to net_create, whatever the mode. */
void net_set_weights(Net *net, const float *weights);
MUST_CHECK Status net_get_weights(Net *net, float *weights, Error *err);     /* NET_TRAIN only. */
MUST_CHECK Status net_get_gradients(Net *net, float *gradients, Error *err); /* NET_TRAIN only. */

/* Runs the first n (1 to max_batch) samples, with running statistics and no dropout, and adds to
 * the loss totals unless the mode is NET_INFER. The batch is free again on return. A sample's
 * results do not depend on the others, or on n. */
void net_forward(Net *net, const Batch *batch, int n);
/* Copies an output node's results of the last pass: n * shape_count(its shape) floats. */
MUST_CHECK Status net_read(Net *net, NodeId output, float *values, Error *err);

/* NET_TRAIN only. A training pass, forward and backward, which adds to the gradients and the loss
 * totals. With `exchange`, the gradient hook is called: pass it for the last batch of a step. */
void net_backprop(Net *net, const Batch *batch, int n, Noise noise, bool exchange);

/* A loss node's totals since they were last taken. Its mean is loss / weight, without its scale.
 * This waits for the device, so on a GPU do it now and then, not at every step. */
MUST_CHECK Status net_take_loss(Net *net, NodeId loss, LossTotals *totals, Error *err);
MUST_CHECK Status net_sync(Net *net, Error *err);

/* For data parallelism. During the backward pass `ready` gets ranges of the gradients (in device
 * memory) as they become final, from the end of the array down until all are covered; `finish` comes
 * last. A GPU records these calls once and replays them, so there they may only use Collectives. */
typedef struct {
    void (*ready)(void *context, float *gradients, size_t count);
    void (*finish)(void *context);
    void *context;
    size_t min_count; /* Ranges are joined until they are this long. */
} GradientHook;

void net_set_gradient_hook(Net *net, const GradientHook *hook); /* Before any net_backprop. */
