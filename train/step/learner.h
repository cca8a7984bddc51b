/* learner.h: a model on a device with its optimiser: what a training step changes. */
#pragma once
#include "nn/optimizer.h"
#include "train/step/cluster.h"
#include "train/step/losses.h"
#include "train/step/recipe.h"

typedef struct {
    const Model *model;
    const Recipe *recipe;
    const Cluster *cluster;
    Backend *backend;
    Network *network;
    Optimizer *optimizer;
    int rows; /* In one pass. */
    int64_t unobserved_rows;
    size_t memory_bytes; /* On the device. */
    float *host;         /* Room for one of the graph's flat arrays. */
} Learner;

/* With fresh weights drawn from the recipe's seed. The arguments must outlive the learner, which
 * must not move. Call learner_close even after a failure. */
MUST_CHECK Status learner_open(Learner *learner, const Model *model, const Recipe *recipe,
                               const Cluster *cluster, Backend *backend, Error *err);
void learner_close(Learner *learner);
/* On all ranks together, before the first step: sets up the all-reduce of gradients. */
MUST_CHECK Status learner_connect(Learner *learner, Error *err);

/* Queues update number `step`, from 1, on the recipe's `accumulate` batches. */
void learner_step(Learner *learner, Batch *const *passes, int64_t step);
/* On all ranks together: the losses since the last call, over all ranks, and the last gradient's
 * norm. Waits for the device. Fails with ERR_NUMERIC once training has diverged. */
MUST_CHECK Status learner_observe(Learner *learner, Losses *losses, double *gradient_norm,
                                  Error *err);
