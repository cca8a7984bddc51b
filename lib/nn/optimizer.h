/* optimizer.h: AdamW and SGD over all the weights of a training net. OptimizerConfig is in
 * formulas.h. An update whose loss or gradient is not finite is refused, and changes nothing. */
#pragma once
#include "nn/network.h"

typedef struct Optimizer Optimizer;

typedef enum { OPTIMIZER_FIRST_MOMENT, OPTIMIZER_SECOND_MOMENT, OPTIMIZER_EMA } OptimizerArray;

/* Device memory, on top of network_estimate. */
size_t optimizer_estimate(const Graph *graph, const OptimizerConfig *config);
/* The net must outlive it. */
MUST_CHECK Status optimizer_create(Network *net, const OptimizerConfig *config, Optimizer **out,
                                   Error *err);
void optimizer_free(Optimizer *optimizer); /* Accepts NULL. */

/* Applies and clears the gradients, which are the sum over `batches` calls of network_backprop,
 * counting all ranks. `step` is 1 for a run's first update. The arrays are the only other state. */
void optimizer_step(Optimizer *optimizer, uint64_t step, float rate, int batches);
/* Waits for the device. */
MUST_CHECK Status optimizer_status(Optimizer *optimizer, UpdateStatus *status, Error *err);

/* Arrays of graph_weight_count() floats, for checkpoints. The EMA is of all the weights, batch
 * norm's statistics included; it starts at step 1, as a plain mean until ema_decay takes over.
 * To validate it, give it to a NETWORK_VALIDATE net. */
bool optimizer_has(const Optimizer *optimizer, OptimizerArray array);
MUST_CHECK Status optimizer_get(Optimizer *optimizer, OptimizerArray array, float *values,
                                Error *err);
void optimizer_set(Optimizer *optimizer, OptimizerArray array, const float *values);
