/* A linear layer with one output, which would leave all but one lane of a register tile idle. */
#include <string.h>

#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/matmul_job.h"
#include "nn/cpu/simd/methods.h"
#include "nn/cpu/simd/stream.h"

/* Each member's sums for the weights, and after them for the bias. */
static size_t member_floats(const MatmulArgs *a) { return vec_padded((size_t)a->x.c) + 2 * LANES; }

static WorkspaceSize needs(Backend *be, const MatmulArgs *a) {
    return (WorkspaceSize){0, team_limit(be) * member_floats(a) * sizeof(float)};
}

static void forward_share(Member me, const void *context) {
    const MatmulArgs *a = context;
    const size_t in = (size_t)a->x.c;
    const float *x = a->x.data, *residual = a->epilogue.residual, bias = a->bias ? *a->bias : 0;
    float *y = a->y.data;
    const Range mine = team_share(me, tensor_rows(a->y), LANES);
    for (size_t row = mine.begin; row < mine.end; row++) {
        y[row] = dot_product(x + row * in, a->weight, in) + bias + (residual ? residual[row] : 0);
    }
    activate(a->epilogue.activation, y + mine.begin, y + mine.begin, mine.end - mine.begin);
}

static void forward(Backend *be, const MatmulArgs *a) {
    team_run(matmul_team_size(be, a), forward_share, a);
}

static void backward_share(Member me, const void *context) {
    const MatmulJob *job = context;
    const MatmulArgs *a = job->args;
    const size_t in = (size_t)a->x.c;
    const float *x = a->x.data;
    float *dx = job->dx.data, *sums = (float *)a->workspace.scratch + me.index * member_floats(a);
    memset(sums, 0, (in + 1) * sizeof(float));
    const Range mine = team_share(me, tensor_rows(a->y), LANES);
    for (size_t row = mine.begin; row < mine.end; row++) {
        const float dy = job->dy[row];
        sums[in] += dy;
        if (job->dweight) put_scaled(sums, dy, x + row * in, in, true);
        if (dx) put_scaled(dx + row * in, dy, a->weight, in, job->dx.accumulate);
    }
    if (job->dweight) team_add_to(me, job->dweight, sums, in);
    if (job->dbias) team_add_to(me, job->dbias, sums + in, 1);
}

static void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias) {
    epilogue_backward(be, a->epilogue, a->y, dy);
    team_run(matmul_team_size(be, a), backward_share, &(MatmulJob){a, dy, dx, dweight, dbias});
}

const MatmulKernels linear_single = {.needs = needs, .forward = forward, .backward = backward};
