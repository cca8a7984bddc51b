/* fixture.h: an op case made into a graph, with random weights and a random batch. */
#pragma once
#include "nn/network.h"
#include "tests/nn/support/op_cases.h"

typedef struct {
    Graph *graph;
    Batch *batch;
    int n;
    float *weights;
    NodeId output;  /* The case's result, or what its loss reads. */
    bool has_kinks; /* Its gradient jumps somewhere: a ReLU or a maximum. */
} Fixture;

/* With `reread`, a loss of its own also reads each variable, so that the case's kernels must add to
 * their input's gradient instead of writing it. Call fixture_free whether or not this succeeds. */
MUST_CHECK Status fixture_build(const OpCase *c, uint64_t seed, bool reread, Fixture *out,
                                Error *err);
void fixture_free(Fixture *f);

/* Takes the totals of all the losses, with each loss times its scale. */
MUST_CHECK Status fixture_take_losses(const Fixture *f, Network *net, LossTotals *sum, Error *err);

/* Ends the program if memory is short. */
float *floats_allocate(size_t count);
