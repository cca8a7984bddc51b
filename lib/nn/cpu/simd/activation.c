#include "nn/cpu/simd/activation.h"

#include "base/macros.h"
#include "nn/cpu/simd/dropout.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"

VEC_INLINE void activate_whole(Activation kind, float *y, const float *x, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        stream_store(y + i, vec_activation(kind, stream_load(x + i, LANES)), LANES);
    }
}

/* The activations that wide layers use get loops of their own, with no switch and no masks. */
void activate(Activation kind, float *y, const float *x, size_t count) {
    if (kind == ACT_NONE && y == x) return;
    size_t i = count / LANES * LANES;
    switch (kind) {
    case ACT_RELU: activate_whole(ACT_RELU, y, x, i); break;
    case ACT_CLIPPED_RELU: activate_whole(ACT_CLIPPED_RELU, y, x, i); break;
    case ACT_SCRELU: activate_whole(ACT_SCRELU, y, x, i); break;
    case ACT_GELU: activate_whole(ACT_GELU, y, x, i); break;
    default: i = 0;
    }
    for (; i < count; i += LANES) {
        const int lanes = vec_lanes_at(i, count);
        stream_store(y + i, vec_activation(kind, stream_load(x + i, lanes)), lanes);
    }
}

VEC_INLINE void slope_whole(Activation kind, float *dx, const float *dy, const float *v,
                            size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        const Vec slope = vec_slope(kind, stream_load(v + i, LANES));
        stream_store(dx + i, slope * stream_load(dy + i, LANES), LANES);
    }
}

static void put_sloped(Activation kind, float *dx, const float *dy, const float *v, size_t count,
                       bool accumulate) {
    size_t i = accumulate ? 0 : count / LANES * LANES;
    switch (kind) {
    case ACT_RELU: slope_whole(ACT_RELU, dx, dy, v, i); break;
    case ACT_CLIPPED_RELU: slope_whole(ACT_CLIPPED_RELU, dx, dy, v, i); break;
    case ACT_SCRELU: slope_whole(ACT_SCRELU, dx, dy, v, i); break;
    case ACT_GELU: slope_whole(ACT_GELU, dx, dy, v, i); break;
    default: i = 0;
    }
    for (; i < count; i += LANES) {
        const int lanes = vec_lanes_at(i, count);
        const Vec slope = vec_slope(kind, stream_load(v + i, lanes));
        stream_put(dx + i, slope * stream_load(dy + i, lanes), lanes, accumulate);
    }
}

void scale_by_slope(Activation kind, float *dy, const float *v, size_t count) {
    if (kind != ACT_NONE) put_sloped(kind, dy, dy, v, count, false);
}

/* With dropout, a piece of a sample goes through both steps while it is in the first-level cache.
 */
enum { PIECE_FLOATS = 2048 };

typedef struct {
    const ActivationArgs *args;
    const float *dy; /* This and dx are for backward. */
    Grad dx;
} ActivationJob;

static void forward_piece(const ActivationJob *job, size_t sample, Range elements, size_t at) {
    const ActivationArgs *a = job->args;
    const float *x = (const float *)a->x.data + at;
    float *y = (float *)a->y.data + at;
    if (a->kind != ACT_NONE) activate(a->kind, y, x, elements.end - elements.begin);
    drop(&a->dropout, sample, elements, y, a->kind == ACT_NONE ? x : y,
         optional_at(a->residual, at));
}

static void backward_piece(const ActivationJob *job, size_t sample, Range elements, size_t at) {
    const ActivationArgs *a = job->args;
    float *dx = (float *)job->dx.data + at;
    if (a->kind == ACT_NONE) {
        drop(&a->dropout, sample, elements, dx, job->dy + at, job->dx.accumulate ? dx : NULL);
        return;
    }
    _Alignas(Vec) float kept[PIECE_FLOATS];
    drop(&a->dropout, sample, elements, kept, job->dy + at, NULL);
    put_sloped(a->kind, dx, kept, (const float *)a->x.data + at, elements.end - elements.begin,
               job->dx.accumulate);
}

static void dropping_share(Member me, const void *context) {
    const ActivationJob *job = context;
    const size_t count = tensor_sample_count(job->args->y);
    const Range mine = team_share(me, (size_t)job->args->y.n, 1);
    for (size_t sample = mine.begin; sample < mine.end; sample++) {
        for (size_t i = 0; i < count; i += PIECE_FLOATS) {
            const Range elements = {i, MIN(i + PIECE_FLOATS, count)};
            (job->dy ? backward_piece : forward_piece)(job, sample, elements, sample * count + i);
        }
    }
}

static void forward_share(Member me, const void *context) {
    const ActivationArgs *a = ((const ActivationJob *)context)->args;
    const Range mine = team_share(me, tensor_count(a->x), LANES);
    float *y = (float *)a->y.data + mine.begin;
    activate(a->kind, y, (const float *)a->x.data + mine.begin, mine.end - mine.begin);
    if (a->residual)
        floats_put(y, (const float *)a->residual + mine.begin, mine.end - mine.begin, true);
}

static void forward(Backend *be, const ActivationArgs *a) {
    team_run(team_size_for(be, 2 * tensor_count(a->x)),
             a->dropout.rate > 0 ? dropping_share : forward_share, &(ActivationJob){.args = a});
}

static void backward_share(Member me, const void *context) {
    const ActivationJob *job = context;
    const float *saved = activation_saved(job->args);
    const Range mine = team_share(me, tensor_count(job->args->y), LANES);
    put_sloped(job->args->kind, (float *)job->dx.data + mine.begin, job->dy + mine.begin,
               (saved ? saved : job->dy) + mine.begin, mine.end - mine.begin, job->dx.accumulate);
}

static void backward(Backend *be, const ActivationArgs *a, const void *dy, Grad dx, float *dbias) {
    (void)dbias;
    team_run(team_size_for(be, 3 * tensor_count(a->y)),
             a->dropout.rate > 0 ? dropping_share : backward_share, &(ActivationJob){a, dy, dx});
}

void epilogue_backward(Backend *be, Epilogue epilogue, Tensor y, float *dy) {
    if (epilogue.activation == ACT_NONE) return;
    backward(be, &(ActivationArgs){.y = y, .kind = epilogue.activation}, dy, (Grad){dy, false},
             NULL);
}

void install_activation(Kernels *table) {
    table->activation = forward;
    table->activation_backward = backward;
    /* The matmuls sum a bias's gradient while its rows are in cache anyway. */
    table->activation_sums_bias = false;
}
