/* network_state.h: the inside of a Network, for the files that make, run and update one. */
#pragma once
#include "nn/plan.h"

typedef enum { PASS_FORWARD, PASS_BACKPROP, PASS_ALL_REDUCE, PASS_COUNT } PassKind;

struct Network {
    Plan plan;
    const Graph *source;   /* The graph that the caller knows. */
    Graph *folded;         /* NULL if the plan is of the source itself. */
    float *folded_weights; /* Host memory to fold into. */
    bool prepared;         /* The kernels' prepared state matches the weights. */
    Recording *preparation;
    Recording **passes;  /* [max_batch][PASS_COUNT] */
    InputUpload *inputs; /* Room for a pass to list them. */
    int last_batch;
    GradientHook hook;
};

static inline void *network_memory(const Network *net, RegionId region) {
    return arena_data(&net->plan.arena, region);
}

/* Copies from the device, and reports any fault so far. */
MUST_CHECK Status network_download(Network *net, void *host, const void *device, size_t bytes,
                                   Error *err);
