/* matmul_job.h: what the kernels of linear layers and convolutions have in common. */
#pragma once
#include "nn/cpu/team.h"

typedef struct {
    const MatmulArgs *args;
    float *dy; /* This and the rest are for backward. */
    Grad dx;
    float *dweight, *dbias;
} MatmulJob;

static inline bool matmul_uses_patches(const MatmulArgs *a) {
    return a->kernel != 1 || a->stride != 1 || a->padding != 0;
}

static inline size_t matmul_depth(const MatmulArgs *a) {
    return (size_t)a->kernel * (size_t)a->kernel * (size_t)a->x.c;
}

static inline size_t matmul_team_size(const Backend *be, const MatmulArgs *a) {
    enum { MULTIPLIES_PER_CYCLE = 16 };
    const size_t multiplies = tensor_count(a->y) * matmul_depth(a);
    return team_size_for(be, multiplies / MULTIPLIES_PER_CYCLE + tensor_count(a->x));
}

/* Rearranged weights are kept only for inference. Training would use them once, so it makes them
 * just before use, at the start of the scratch memory, where they are still in cache. */
static inline float *matmul_prepared(const MatmulArgs *a) {
    return a->workspace.training ? a->workspace.scratch : a->workspace.state;
}

/* The scratch memory that is left, given the size of the rearranged weights. */
static inline float *matmul_scratch(const MatmulArgs *a, size_t prepared_floats) {
    return (float *)a->workspace.scratch + (a->workspace.training ? prepared_floats : 0);
}

static inline WorkspaceSize matmul_workspace(const MatmulArgs *a, size_t prepared_floats,
                                             size_t scratch_floats) {
    const size_t prepared = prepared_floats * sizeof(float), rest = scratch_floats * sizeof(float);
    return a->workspace.training ? (WorkspaceSize){0, prepared + rest}
                                 : (WorkspaceSize){prepared, rest};
}
