/* clear.h: the nodes without weights, at either end of a net, that the client runs unencrypted. */
#pragma once
#include "nn/batch.h"

/* The values of an encoder's tensor, or of a reshape of one, for a row of the batch. */
void clear_read_input(const Graph *graph, NodeId id, const Batch *batch, int row, float *values);

bool clear_can_finish(const Node *node);
/* Turns the values of node `last` into those of node `id`, in place. Only nodes that
 * clear_can_finish accepts lie between them. */
void clear_finish(const Graph *graph, NodeId last, NodeId id, float *values);
