/* self_check.h: compares a GPU with the CPU on one net, at the shapes of a real batch, as cuBLAS
 * and our own kernels choose their methods by shape. The batch is a few positions, equally often
 * and shuffled, so its statistics and mean gradient are those of the few, which the CPU computes
 * at once. */
#pragma once
#include "model/model.h"

typedef struct SelfCheck SelfCheck;

typedef struct {
    const Model *model;
    const Graph *graph;     /* The model's, or its folded copy. */
    const float *weights;   /* NULL: random ones, none of which starts at zero. */
    NetworkOptions network; /* NETWORK_TRAIN checks every gradient as well as the outputs. */
} SelfCheckOptions;

/* False for a CPU, and with PLYKILN_CUDA_CHECK=off. */
bool self_check_is_wanted(const Backend *backend);

/* What the options point to must outlive it. */
MUST_CHECK Status self_check_create(const SelfCheckOptions *options, SelfCheck **out, Error *err);
void self_check_free(SelfCheck *check); /* Accepts NULL. */
/* With the kernels that the back end is now set to use. ERR_NUMERIC names the node that disagrees.
 * Unless pass_s is NULL, it then times a pass. */
MUST_CHECK Status self_check_run(SelfCheck *check, Backend *backend, double *pass_s, Error *err);

/* All three at once, where that is wanted. */
MUST_CHECK Status self_check_once(const SelfCheckOptions *options, Backend *backend, Error *err);
/* Adds to a disagreement's message what it means, and what the user can do. */
Status self_check_explain(Status status, const Backend *backend, Error *err);
