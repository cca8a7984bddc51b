/* batch.h: host memory for the input nodes of a graph. It knows no device, so loader threads can
 * fill some batches while a net reads another. It fits the graph's folded copy too. */
#pragma once
#include "nn/graph.h"

typedef struct Batch Batch;

/* Every input starts as zeros. The graph is not kept. */
MUST_CHECK Status batch_create(const Graph *graph, int capacity, Batch **out, Error *err);
void batch_free(Batch *batch); /* Accepts NULL. */
int batch_capacity(const Batch *batch);

/* One sample's elements of an OP_INPUT node, in that node's type. The next sample's follow. */
void *batch_input(const Batch *batch, NodeId input, int sample);
