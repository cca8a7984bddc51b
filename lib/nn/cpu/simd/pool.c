/* Pooling, a vector of channels at a time. */
#include <string.h>

#include "base/macros.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/team.h"

/* The part of a window that is inside the image. Offsets are in floats from a sample's start. */
typedef struct {
    size_t start, row_step, step;
    int rows, columns;
} PoolWindow;

static PoolWindow find_window(const PoolArgs *a, size_t position) {
    const int top = (int)position / a->y.w * a->stride - a->padding;
    const int left = (int)position % a->y.w * a->stride - a->padding;
    const size_t step = (size_t)a->x.c, row_step = (size_t)a->x.w * step;
    return (PoolWindow){(size_t)MAX(top, 0) * row_step + (size_t)MAX(left, 0) * step, row_step,
                        step, MIN(top + a->window_h, a->x.h) - MAX(top, 0),
                        MIN(left + a->window_w, a->x.w) - MAX(left, 0)};
}

VEC_INLINE size_t offset_in(PoolWindow w, int row, int column) {
    return w.start + (size_t)row * w.row_step + (size_t)column * w.step;
}

typedef struct {
    Vec value, place; /* The place counts in reading order. */
} Largest;

/* The first of equals wins, and a NaN is passed on. */
VEC_INLINE Largest find_largest(const float *x, PoolWindow w, int lanes) {
    Largest best = {vec_splat(-INFINITY), vec_zero()};
    for (int row = 0; row < w.rows; row++) {
        for (int column = 0; column < w.columns; column++) {
            const Vec value = vec_load_part(x + offset_in(w, row, column), lanes);
            const Vec place = vec_splat((float)(row * w.columns + column));
            best.place = vec_if_less(best.value, value, place, best.place);
            best.value = vec_if_less(value, vec_splat(INFINITY), vec_max(value, best.value), value);
        }
    }
    return best;
}

static Vec window_area(const PoolArgs *a) { return vec_splat((float)(a->window_h * a->window_w)); }

static Vec pool_vector(const PoolArgs *a, const float *x, PoolWindow w, int lanes) {
    if (a->maximum) return find_largest(x, w, lanes).value;
    Vec sum = vec_zero();
    for (int row = 0; row < w.rows; row++) {
        for (int column = 0; column < w.columns; column++) {
            sum += vec_load_part(x + offset_in(w, row, column), lanes);
        }
    }
    return sum / window_area(a);
}

static void forward_share(Member me, const void *context) {
    const PoolArgs *a = context;
    const size_t positions = tensor_positions(a->y), channels = (size_t)a->y.c;
    const Range mine = team_share(me, tensor_rows(a->y), 1);
    for (size_t row = mine.begin; row < mine.end; row++) {
        const float *x = (const float *)a->x.data + row / positions * tensor_sample_count(a->x);
        float *y = (float *)a->y.data + row * channels;
        const PoolWindow w = find_window(a, row % positions);
        for (size_t c = 0; c < channels; c += LANES) {
            const int lanes = vec_lanes_at(c, channels);
            vec_store_part(y + c, pool_vector(a, x + c, w, lanes), lanes);
        }
    }
}

static void forward(Backend *be, const PoolArgs *a) {
    team_run(team_size_for(be, tensor_count(a->x)), forward_share, a);
}

typedef struct {
    const PoolArgs *args;
    const float *dy;
    Grad dx;
} PoolJob;

static void spread_vector(const PoolArgs *a, float *dx, const float *x, PoolWindow w, Vec dy,
                          int lanes) {
    const Vec winner = a->maximum ? find_largest(x, w, lanes).place : vec_zero();
    Vec share = dy / window_area(a);
    for (int row = 0; row < w.rows; row++) {
        for (int column = 0; column < w.columns; column++) {
            if (a->maximum) {
                const Vec distance = vec_abs(winner - vec_splat((float)(row * w.columns + column)));
                share = vec_if_less(vec_zero(), distance, vec_zero(), dy);
            }
            float *to = dx + offset_in(w, row, column);
            vec_store_part(to, vec_load_part(to, lanes) + share, lanes);
        }
    }
}

/* Windows overlap, so members take whole samples. */
static void backward_share(Member me, const void *context) {
    const PoolJob *job = context;
    const PoolArgs *a = job->args;
    const size_t image = tensor_sample_count(a->x), channels = (size_t)a->y.c;
    const Range mine = team_share(me, (size_t)a->y.n, 1);
    for (size_t sample = mine.begin; sample < mine.end; sample++) {
        const float *dy = job->dy + sample * tensor_sample_count(a->y);
        float *dx = (float *)job->dx.data + sample * image;
        if (!job->dx.accumulate) memset(dx, 0, image * sizeof(float));
        for (size_t position = 0; position < tensor_positions(a->y); position++, dy += channels) {
            const PoolWindow w = find_window(a, position);
            for (size_t c = 0; c < channels; c += LANES) {
                const int lanes = vec_lanes_at(c, channels);
                spread_vector(a, dx + c, optional_at(a->x.data, sample * image + c), w,
                              vec_load_part(dy + c, lanes), lanes);
            }
        }
    }
}

static void backward(Backend *be, const PoolArgs *a, const void *dy, Grad dx) {
    if (!dx.data) return;
    team_run(team_size_for(be, 2 * tensor_count(a->x)), backward_share, &(PoolJob){a, dy, dx});
}

void install_pool(Kernels *table) {
    table->pool = forward;
    table->pool_backward = backward;
}
