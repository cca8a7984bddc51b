/* Sums, products and copies of tensors. */
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"

/* Each sample is taken as runs of b's length, so that one loop serves both shapes of b. */
static void combine_share(Member me, const void *context) {
    const CombineArgs *args = context;
    const size_t run = tensor_sample_count(args->b), count = tensor_sample_count(args->y);
    const float *a = args->a.data, *residual = args->epilogue.residual;
    float *y = args->y.data;
    const bool multiply = args->multiply, relu = args->epilogue.activation == ACT_RELU;
    const Range mine = team_share(me, (size_t)args->y.n, 1);
    for (size_t at = mine.begin * count; at < mine.end * count; at += run) {
        const float *b = (const float *)args->b.data + at / count * run;
        for (size_t j = 0; j < run; j += LANES) {
            const int lanes = vec_lanes_at(j, run);
            const Vec first = stream_load(a + at + j, lanes), second = stream_load(b + j, lanes);
            Vec value = multiply ? first * second : first + second;
            if (residual) value += stream_load(residual + at + j, lanes);
            stream_store(y + at + j, relu ? vec_relu(value) : value, lanes);
        }
        if (!relu) activate(args->epilogue.activation, y + at, y + at, run);
    }
}

static void combine(Backend *be, const CombineArgs *a) {
    team_run(team_size_for(be, 3 * tensor_count(a->y)), combine_share, a);
}

typedef struct {
    const CombineArgs *args;
    float *dy;
    Grad da, db;
} Backward;

/* to (+)= from * factor, where the factor is optional. */
static void put_product(float *to, const float *from, const float *factor, size_t count,
                        bool accumulate) {
    for (size_t j = 0; j < count; j += LANES) {
        const int lanes = vec_lanes_at(j, count);
        Vec value = stream_load(from + j, lanes);
        if (factor) value *= stream_load(factor + j, lanes);
        stream_put(to + j, value, lanes, accumulate);
    }
}

static void combine_backward_share(Member me, const void *context) {
    const Backward *job = context;
    const CombineArgs *args = job->args;
    const size_t run = tensor_sample_count(args->b), count = tensor_sample_count(args->y);
    const float *a = args->multiply ? args->a.data : NULL,
                *b = args->multiply ? args->b.data : NULL;
    float *da = job->da.data, *db = job->db.data;
    const Range mine = team_share(me, (size_t)args->y.n, 1);
    for (size_t at = mine.begin * count; at < mine.end * count; at += run) {
        const size_t b_at = at / count * run;
        float *dy = job->dy + at;
        scale_by_slope(args->epilogue.activation, dy, optional_at(args->y.data, at), run);
        if (da) put_product(da + at, dy, optional_at(b, b_at), run, job->da.accumulate);
        if (db)
            put_product(db + b_at, dy, optional_at(a, at), run, job->db.accumulate || at % count);
    }
}

static void combine_backward(Backend *be, const CombineArgs *a, void *dy, Grad da, Grad db) {
    team_run(team_size_for(be, 3 * tensor_count(a->y)), combine_backward_share,
             &(Backward){a, dy, da, db});
}

static void copy_share(Member me, const void *context) {
    const CopyArgs *a = context;
    Range rows = {0, a->rows}, columns = {0, a->width};
    if (a->rows >= me.size && a->dst_stride)
        rows = team_share(me, a->rows, 1);
    else
        columns = team_share(me, a->width, LANES);
    for (size_t row = rows.begin; row < rows.end; row++) {
        put_product((float *)a->dst + row * a->dst_stride + columns.begin,
                    (const float *)a->src + row * a->src_stride + columns.begin, NULL,
                    columns.end - columns.begin, a->accumulate);
    }
}

static void copy(Backend *be, const CopyArgs *a) {
    team_run(team_size_for(be, 2 * a->rows * a->width), copy_share, a);
}

static void sum_samples(Backend *be, Tensor x, float *sums) {
    const size_t width = tensor_sample_count(x);
    if (sums)
        copy(be, &(CopyArgs){sums, x.data, TYPE_F32, TYPE_F32, (size_t)x.n, width, 0, width, true});
}

void install_combine(Kernels *table) {
    table->combine = combine;
    table->combine_backward = combine_backward;
    table->copy = copy;
    table->sum_samples = sum_samples;
}
