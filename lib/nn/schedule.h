/* schedule.h: turns a graph's nodes into the steps that run, by dropping what nobody needs and
 * fusing sums and activations into the op before them. Private to lib/nn. */
#pragma once
#include "nn/network.h"

typedef struct {
    NodeId node;     /* Whose op runs. */
    NodeId result;   /* The last node fused into it, whose value it writes. */
    NodeId residual; /* The epilogue, if any. */
    Activation activation;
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
