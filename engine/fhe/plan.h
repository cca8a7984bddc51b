/* plan.h: a net's graph as stages of encrypted arithmetic, each of which takes one level.
 *
 * The client runs the nodes before the first one with weights and those after the last, in the
 * clear. The stages' shapes depend on the config alone, so the client compiles the plan without
 * weights. */
#pragma once
#include "engine/fhe/affine.h"
#include "nn/graph.h"

enum { FHE_PLAN_MAX_STAGES = 128, FHE_PLAN_MAX_CHANNELS = 2048, FHE_PLAN_MAX_KERNEL = 5 };

typedef enum { STAGE_INPUT, STAGE_LINEAR, STAGE_PRODUCT } StageKind;

typedef struct {
    StageKind kind;
    NodeId node; /* The node that it serves. */
    int channels;
    int depth; /* Levels used up to and including it. */
    /* A linear stage's function. A product's is u (u + bias), of the stage before. */
    Affine affine;
} Stage;

typedef struct {
    const Graph *graph;
    bool many_boards;                  /* The cells are 64 boards, not the squares of one. */
    Stage stages[FHE_PLAN_MAX_STAGES]; /* The input comes first and the output last. */
    int stage_count;
} FhePlan;

/* Refuses, naming the node, a graph that cannot run encrypted. The graph must outlive the plan.
 * Weights may be NULL, which reads as zeros. Free the plan even on failure. */
MUST_CHECK Status fhe_plan_compile(const Graph *graph, const float *weights, FhePlan *plan,
                                   Error *err);
void fhe_plan_free(FhePlan *plan);

static inline const Stage *fhe_plan_output(const FhePlan *plan) {
    return &plan->stages[plan->stage_count - 1];
}

static inline int fhe_plan_level(const FhePlan *plan, const Stage *stage) {
    return fhe_plan_output(plan)->depth - stage->depth;
}
