/* Layers that are one matmul: linear layers, and convolutions once each output's patch of
 * inputs has been copied into a row. */
#include <string.h>

#include "base/macros.h"
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/matmul.h"
#include "nn/cpu/simd/matmul_job.h"
#include "nn/cpu/simd/methods.h"
#include "nn/cpu/simd/stream.h"

enum { PATCH_CHUNK_ROWS = 1024 }; /* Enough to pay for reading the weights again. */

/* Scratch memory: [packed weights] [patches] [matmul_outer's]. */

static size_t prepared_floats(const MatmulArgs *a) {
    const size_t in = matmul_depth(a), out = (size_t)a->y.c;
    return MAX(packed_floats(in, out), a->workspace.training ? packed_floats(out, in) : 0);
}

static size_t chunk_samples(const MatmulArgs *a) {
    const size_t batch = (size_t)a->workspace.max_batch;
    return matmul_uses_patches(a) ? MIN(batch, PATCH_CHUNK_ROWS / tensor_positions(a->y) + 1)
                                  : batch;
}

static size_t patch_floats(const MatmulArgs *a) {
    if (!matmul_uses_patches(a)) return 0;
    return packed_floats(1, chunk_samples(a) * tensor_positions(a->y) * matmul_depth(a));
}

static WorkspaceSize needs(Backend *be, const MatmulArgs *a) {
    const size_t outer = team_limit(be) * matmul_outer_floats((size_t)a->y.c, matmul_depth(a));
    return matmul_workspace(a, prepared_floats(a),
                            patch_floats(a) + (a->workspace.training ? outer : 0));
}

/* One row of a window: `count` floats at offset `image` of a sample, and `patch` of its patches. */
typedef struct {
    size_t image, patch, count;
} WindowRow;

static WindowRow window_row(const MatmulArgs *a, size_t position, int row) {
    const int y = (int)position / a->y.w * a->stride - a->padding + row;
    const int x = (int)position % a->y.w * a->stride - a->padding;
    const int first = MAX(x, 0), end = MIN(x + a->kernel, a->x.w);
    if (y < 0 || y >= a->x.h || first >= end) return (WindowRow){0};
    const size_t channels = (size_t)a->x.c, tap = (size_t)(row * a->kernel + first - x);
    return (WindowRow){(size_t)(y * a->x.w + first) * channels,
                       position * matmul_depth(a) + tap * channels,
                       (size_t)(end - first) * channels};
}

static void copy_to_patches(const MatmulArgs *a, float *patches, const float *image) {
    const size_t depth = matmul_depth(a);
    for (size_t position = 0; position < tensor_positions(a->y); position++) {
        memset(patches + position * depth, 0, depth * sizeof(float));
        for (int row = 0; row < a->kernel; row++) {
            const WindowRow w = window_row(a, position, row);
            floats_put(patches + w.patch, image + w.image, w.count, false);
        }
    }
}

static void add_from_patches(const MatmulArgs *a, float *image, const float *patches) {
    for (size_t position = 0; position < tensor_positions(a->y); position++) {
        for (int row = 0; row < a->kernel; row++) {
            const WindowRow w = window_row(a, position, row);
            floats_put(image + w.image, patches + w.patch, w.count, true);
        }
    }
}

/* The left operand for `count` samples from `first`, ready for the whole team. */
static const float *input_rows(Member me, const MatmulArgs *a, size_t first, size_t count) {
    const float *x = (const float *)a->x.data + first * tensor_sample_count(a->x);
    if (!matmul_uses_patches(a)) return x;
    float *patches = matmul_scratch(a, prepared_floats(a));
    const Range mine = team_share(me, count, 1);
    team_barrier(me);
    for (size_t i = mine.begin; i < mine.end; i++) {
        copy_to_patches(a, patches + i * tensor_positions(a->y) * matmul_depth(a),
                        x + i * tensor_sample_count(a->x));
    }
    team_barrier(me);
    return patches;
}

static void pack_weights(Member me, const void *context) {
    const MatmulArgs *a = context;
    const size_t depth = matmul_depth(a);
    matmul_pack_transposed(me, matmul_prepared(a), a->weight, depth, depth, (size_t)a->y.c);
}

static void prepare(Backend *be, const MatmulArgs *a) {
    if (!a->workspace.training) team_run(team_size_for(be, prepared_floats(a)), pack_weights, a);
}

static void forward_share(Member me, const void *context) {
    const MatmulArgs *a = context;
    if (a->workspace.training) {
        pack_weights(me, a);
        team_barrier(me);
    }
    const size_t n = (size_t)a->x.n, chunk = chunk_samples(a);
    for (size_t first = 0; first < n; first += chunk) {
        const size_t count = MIN(chunk, n - first), at = first * tensor_sample_count(a->y);
        matmul_blocked(me, &(BlockedMatmul){.rows = count * tensor_positions(a->y),
                                            .columns = (size_t)a->y.c,
                                            .depth = matmul_depth(a),
                                            .x = input_rows(me, a, first, count),
                                            .packed = matmul_prepared(a),
                                            .bias = a->bias,
                                            .addend = optional_at(a->epilogue.residual, at),
                                            .y = (float *)a->y.data + at,
                                            .activation = a->epilogue.activation});
    }
}

static void forward(Backend *be, const MatmulArgs *a) {
    team_run(matmul_team_size(be, a), forward_share, a);
}

static void input_gradient(Member me, const MatmulJob *job, size_t first, size_t count) {
    const MatmulArgs *a = job->args;
    const size_t image = tensor_sample_count(a->x), positions = tensor_positions(a->y);
    float *dx = (float *)job->dx.data + first * image;
    float *patches = matmul_scratch(a, prepared_floats(a));
    team_barrier(me);
    matmul_blocked(
        me, &(BlockedMatmul){.rows = count * positions,
                             .columns = matmul_depth(a),
                             .depth = (size_t)a->y.c,
                             .x = job->dy + first * tensor_sample_count(a->y),
                             .packed = matmul_prepared(a),
                             .addend = job->dx.accumulate && !matmul_uses_patches(a) ? dx : NULL,
                             .y = matmul_uses_patches(a) ? patches : dx});
    if (!matmul_uses_patches(a)) return;
    team_barrier(me);
    const Range mine = team_share(me, count, 1);
    for (size_t i = mine.begin; i < mine.end; i++) {
        if (!job->dx.accumulate) memset(dx + i * image, 0, image * sizeof(float));
        add_from_patches(a, dx + i * image, patches + i * positions * matmul_depth(a));
    }
}

static void backward_share(Member me, const void *context) {
    const MatmulJob *job = context;
    const MatmulArgs *a = job->args;
    const size_t n = (size_t)a->x.n, chunk = chunk_samples(a);
    const size_t in = matmul_depth(a), out = (size_t)a->y.c;
    for (size_t first = 0; first < n && (job->dweight || job->dbias); first += chunk) {
        const size_t count = MIN(chunk, n - first);
        const OuterProduct outer = {.rows = count * tensor_positions(a->y),
                                    .out = out,
                                    .in = in,
                                    .dy = job->dy + first * tensor_sample_count(a->y),
                                    .x = input_rows(me, a, first, count),
                                    .dweight = job->dweight,
                                    .dbias = job->dbias};
        matmul_outer(me, &outer, matmul_scratch(a, prepared_floats(a)) + patch_floats(a));
    }
    if (!job->dx.data) return;
    matmul_pack(me, matmul_prepared(a), a->weight, in, out, in);
    for (size_t first = 0; first < n; first += chunk) {
        input_gradient(me, job, first, MIN(chunk, n - first));
    }
}

static void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias) {
    epilogue_backward(be, a->epilogue, a->y, dy);
    team_run(matmul_team_size(be, a), backward_share, &(MatmulJob){a, dy, dx, dweight, dbias});
}

const MatmulKernels linear_packed = {needs, prepare, forward, backward};
