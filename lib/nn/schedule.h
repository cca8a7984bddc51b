/* schedule.h: turns a graph's nodes into the steps that run, by dropping what nobody needs and
 * fusing sums, activations and dropout into the op before them. Private to lib/nn. */
#pragma once
#include "nn/network.h"

typedef struct Step {
    NodeId node;     /* Whose op runs. */
    NodeId result;   /* The last node fused into it, whose value it writes. */
    NodeId residual; /* The epilogue, if any. */
    Activation activation;
    NodeId dropout; /* Fused into an activation. */
    /* A matmul, and the last step to write its gradient, name each other: the second
     * can sum the first's bias gradient as it writes the rows. */
    NodeId sums_bias_of, bias_summed_by;

    /* The rest come from links.h, and kernels.h says what they ask of a kernel. */
    /* The batch norm that this step is the second half of. With a gate its node is the product,
     * whose first input stands for the convolution, and that convolution makes `pooled`. */
    NodeId norm, pooled;
    const struct Step *before, *after;           /* Whose work this step shares. */
    const struct Step *forward_by, *backward_by; /* Who runs this step's pass, if not itself. */
    /* A loss applies it. A linear layer undoes it, for the step that has activation_undone. */
    Activation input_activation;
    bool activation_undone;
} Step;

typedef struct {
    Step *steps; /* In order. Inputs are steps too, with no kernel. */
    int count;
    NodeId
        *storage; /* By node id: the node whose memory it views, or itself. 0 if it is dropped. */
} Schedule;

MUST_CHECK Status schedule_build(const Graph *graph, const NetworkOptions *options, Schedule *out,
                                 Error *err);
void schedule_free(Schedule *schedule);
