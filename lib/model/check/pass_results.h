/* pass_results.h: what one pass of a net gave, and whether two such agree. */
#pragma once
#include "nn/network.h"

/* Start from {0}. */
typedef struct {
    int rows;
    float *outputs;   /* Each output node's rows in turn. */
    float *gradients; /* NULL without training. */
} PassResults;

/* Runs the first `rows` of the batch. Gradients add to those of earlier passes. Call
 * pass_results_free even after a failure. */
MUST_CHECK Status pass_results_compute(Network *net, const Graph *graph, NetworkMode mode,
                                       const Batch *batch, int rows, PassResults *out, Error *err);
void pass_results_free(PassResults *results);

typedef struct {
    const PassResults *want;
    const int *sources; /* For each row, the one of `want` that it should equal. NULL: the same. */
    double output_tolerance, gradient_tolerance; /* Relative to a tensor's norm. */
    /* Or NULL. Like `want`, but computed in bf16. A tensor may also be out by a few times what
     * that changed. */
    const PassResults *rounded;
} Expectation;

/* ERR_NUMERIC names the first output that disagrees, or else the last node whose gradient does,
 * since a wrong gradient spoils those of all the nodes before it. */
MUST_CHECK Status pass_results_compare(const Graph *graph, const PassResults *got,
                                       const Expectation *expected, Error *err);
