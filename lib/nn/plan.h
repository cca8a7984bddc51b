/* plan.h: gives every value, gradient and workspace of a schedule its memory, and binds each step's
 * op to it. Private to lib/nn. */
#pragma once
#include "nn/arena.h"
#include "nn/op.h"
#include "nn/schedule.h"

typedef struct {
    RegionId region; /* 0: not wanted. */
    bool accumulate;
} GradPlan;

typedef struct {
    Step step;
    const Op *op;
    Call call; /* For the largest batch. */
    RegionId state;
    bool runs_backward;
    GradPlan din[NODE_MAX_INPUTS];
    GradPlan
        dresidual; /* Gets a copy of dy. Also unwanted where it simply takes dy's memory over. */
    size_t unfinished; /* After this step's backward, the gradients from here up are final. */
} Task;

/* By storage node. */
typedef struct {
    RegionId value, grad;
    bool wants_grad;
    bool precise; /* F32, whatever the activations are. */
} Slot;

typedef struct {
    Backend *be;
    const Graph *graph;
    NetworkOptions options;
    Schedule schedule;
    Task *tasks; /* One for each step. */
    Slot *slots;
    MemoryArena arena;
    RegionId weights, weights_cast, gradients, totals, noise, scratch;
} Plan;

/* Leaves the arena placed but not allocated. Call plan_free whether or not it succeeds. */
MUST_CHECK Status plan_build(Plan *plan, Backend *be, const Graph *graph,
                             const NetworkOptions *options, Error *err);
MUST_CHECK Status plan_allocate(Plan *plan, Error *err);
void plan_free(Plan *plan); /* Accepts a zeroed plan. */

Tensor plan_tensor(const Plan *plan, NodeId id); /* A node's value at the largest batch. */
Grad plan_grad(const Plan *plan, GradPlan grad);
