/* Attention, one head of one sample at a time, with its scores never leaving the cache. Scores are
 * kept as [key, query], so that a softmax runs down the lanes and sums nothing across a vector.
 * Backward works the probabilities out again, which is quicker than fetching them from memory. */
#include <string.h>

#include "nn/cpu/simd/gemm.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/simd/transpose.h"
#include "nn/cpu/simd/vec_math.h"
#include "nn/cpu/team.h"

typedef struct {
    const AttentionArgs *args;
    const float *dy; /* This and the rest are for backward. */
    Grad dqkv, dsample_bias;
    float *dpair_bias;
} AttentionJob;

/* One member's view of the work. A square is [tokens, queries] and a strip is [width, queries]. */
typedef struct {
    size_t tokens, queries; /* The second is the first, padded to whole vectors. */
    size_t heads, width, model, qkv_row;
    float scale;
    Prefetch ahead;
    float *pair_bias, *dpair_bias; /* A square for each head. */
    float *p, *dscores;            /* Squares. */
    float *strip, *result;         /* Strips. */
    float *rows;                   /* [tokens, vec_padded(width)] */
} AttentionScratch;

static size_t member_floats(const AttentionArgs *a) {
    const size_t queries = vec_padded(tensor_positions(a->y)), heads = (size_t)a->heads;
    return queries * (2 * (heads + 1) * queries + 3 * vec_padded((size_t)a->y.c / heads));
}

static WorkspaceSize needs(Backend *be, const AttentionArgs *a) {
    return (WorkspaceSize){0, team_limit(be) * member_floats(a) * sizeof(float)};
}

static AttentionScratch start_worker(const AttentionArgs *a, Member me) {
    const size_t tokens = tensor_positions(a->y), heads = (size_t)a->heads, model = (size_t)a->y.c;
    AttentionScratch w = {tokens, vec_padded(tokens), heads, model / heads, model, 3 * model};
    const size_t square = tokens * w.queries, strip = w.width * w.queries;
    w.scale = 1 / sqrtf((float)w.width);
    w.pair_bias = (float *)a->workspace.scratch + me.index * member_floats(a);
    w.dpair_bias = w.pair_bias + heads * square;
    w.p = w.dpair_bias + heads * square;
    w.dscores = w.p + square;
    w.strip = w.dscores + square;
    w.result = w.strip + strip;
    w.rows = w.result + strip;
    /* Lanes past the last query are computed with the rest, and must start finite. */
    memset(w.p, 0, (2 * square + strip) * sizeof(float));
    if (!a->pair_bias) return w;
    memset(w.pair_bias, 0, 2 * heads * square * sizeof(float));
    for (size_t head = 0; head < heads; head++) {
        const Matrix bias = {a->pair_bias + head * tokens * tokens, tokens, tokens, tokens};
        transpose(w.pair_bias + head * square, w.queries, bias, 1, false);
    }
    return w;
}

/* square[key, query] = scale * dot(keys[key], queries[query]) + addend[key, query] */
static void multiply_tokens(AttentionScratch *w, float *square, const float *keys, Matrix queries,
                            float scale, const float *addend) {
    transpose(w->strip, w->queries, queries, scale, false);
    gemm_run(&(Gemm){.rows = w->tokens,
                     .columns = w->queries,
                     .depth = w->width,
                     .left = left_rows(keys, w->qkv_row),
                     .right = right_rows(w->strip, w->queries),
                     .out = square,
                     .out_row = w->queries,
                     .addend = addend,
                     .prefetch = &w->ahead});
}

/* The sum over keys of square[key, query] * values[key], as [width, query]. */
static Matrix sum_over_keys(AttentionScratch *w, const float *square, const float *values) {
    gemm_run(&(Gemm){.rows = w->width,
                     .columns = w->queries,
                     .depth = w->tokens,
                     .left = left_transposed(values, w->qkv_row),
                     .right = right_rows(square, w->queries),
                     .out = w->result,
                     .out_row = w->queries,
                     .prefetch = &w->ahead});
    return (Matrix){w->result, w->width, w->tokens, w->queries};
}

/* out[key] (+)= scale * the sum over queries of square[key, query] * values[query] */
static void sum_over_queries(AttentionScratch *w, float *out, bool accumulate, const float *square,
                             Matrix values, float scale) {
    const size_t row = vec_padded(w->width);
    for (size_t j = 0; j < w->width; j += LANES) {
        const int lanes = vec_lanes_at(j, w->width);
        for (size_t i = 0; i < values.rows; i++) {
            const Vec value = vec_load_part(values.data + i * values.stride + j, lanes);
            vec_store(w->rows + i * row + j, vec_splat(scale) * value);
        }
    }
    gemm_run(&(Gemm){.rows = w->tokens,
                     .columns = w->width,
                     .depth = w->tokens,
                     .left = left_rows(square, w->queries),
                     .right = right_rows(w->rows, row),
                     .out = out,
                     .out_row = w->qkv_row,
                     .addend = accumulate ? out : NULL,
                     .prefetch = &w->ahead});
}

static void softmax_down(float *square, size_t rows, size_t stride) {
    for (float *top = square; top < square + stride; top += LANES) {
        /* From both ends at once, as one chain of maxima would wait on itself. */
        Vec upper = vec_load(top), lower = upper, sum = vec_zero();
        for (size_t i = 0; 2 * i < rows; i++) {
            upper = vec_max(upper, vec_load(top + i * stride));
            lower = vec_max(lower, vec_load(top + (rows - 1 - i) * stride));
        }
        const Vec largest = vec_max(upper, lower);
        for (size_t at = 0; at < rows * stride; at += stride) {
            const Vec e = vec_exp(vec_load(top + at) - largest);
            vec_store(top + at, e);
            sum += e;
        }
        const Vec share = vec_splat(1) / sum;
        for (size_t at = 0; at < rows * stride; at += stride) {
            vec_store(top + at, share * vec_load(top + at));
        }
    }
}

/* From the probabilities' gradient to the scores', in place. */
static void softmax_down_backward(float *gradient, const float *p, size_t rows, size_t stride) {
    for (size_t j = 0; j < stride; j += LANES) {
        Vec expected = vec_zero();
        for (size_t at = j; at < rows * stride; at += stride) {
            expected = vec_fma(vec_load(p + at), vec_load(gradient + at), expected);
        }
        for (size_t at = j; at < rows * stride; at += stride) {
            vec_store(gradient + at, vec_load(p + at) * (vec_load(gradient + at) - expected));
        }
    }
}

/* Where one head of one sample starts, in floats. */
typedef struct {
    size_t qkv, y, square, sample_bias;
} AttentionHead;

static AttentionHead head_at(const AttentionScratch *w, size_t sample, size_t head) {
    return (AttentionHead){.qkv = sample * w->tokens * w->qkv_row + head * w->width,
                           .y = sample * w->tokens * w->model + head * w->width,
                           .square = head * w->tokens * w->queries,
                           .sample_bias = (sample * w->heads + head) * w->tokens * w->tokens};
}

static void find_probabilities(AttentionScratch *w, const AttentionArgs *a, AttentionHead head) {
    const float *q = (const float *)a->qkv.data + head.qkv;
    multiply_tokens(w, w->p, q + w->model, (Matrix){q, w->tokens, w->width, w->qkv_row}, w->scale,
                    a->pair_bias ? w->pair_bias + head.square : NULL);
    if (a->sample_bias) {
        const float *bias = (const float *)a->sample_bias + head.sample_bias;
        transpose(w->p, w->queries, (Matrix){bias, w->tokens, w->tokens, w->tokens}, 1, true);
    }
    softmax_down(w->p, w->tokens, w->queries);
}

/* Spreads the fetching of one sample's tensors over the products of the sample before it. */
static void look_ahead(AttentionScratch *w, size_t sample, const float *qkv, const float *y,
                       const float *dqkv, size_t matmuls) {
    const size_t y_floats = w->tokens * w->model;
    w->ahead = (Prefetch){0};
    prefetch_add(&w->ahead, qkv + 3 * sample * y_floats, 3 * y_floats);
    prefetch_add(&w->ahead, y + sample * y_floats, y_floats);
    prefetch_add(&w->ahead, optional_at(dqkv, 3 * sample * y_floats), 3 * y_floats);
    prefetch_spread(&w->ahead, matmuls * w->heads * gemm_steps(w->tokens, w->queries, w->width));
}

static size_t team_size(const Backend *be, const AttentionArgs *a) {
    return team_size_for(be, tensor_count(a->y) * tensor_positions(a->y) / 8);
}

static void forward_share(Member me, const void *context) {
    const AttentionArgs *a = context;
    const float *qkv = a->qkv.data;
    float *y = a->y.data;
    AttentionScratch w = start_worker(a, me);
    const Range mine = team_share(me, (size_t)a->y.n * w.heads, 1);
    for (size_t i = mine.begin; i < mine.end; i++) {
        if (i % w.heads == 0 && i + w.heads < mine.end) {
            look_ahead(&w, i / w.heads + 1, qkv, y, NULL, 2);
        }
        const AttentionHead head = head_at(&w, i / w.heads, i % w.heads);
        find_probabilities(&w, a, head);
        transpose(y + head.y, w.model, sum_over_keys(&w, w.p, qkv + head.qkv + 2 * w.model), 1,
                  false);
    }
}

static void forward(Backend *be, const AttentionArgs *a) {
    team_run(team_size(be, a), forward_share, a);
}

static void head_backward(AttentionScratch *w, const AttentionJob *job, AttentionHead head) {
    const float *q = (const float *)job->args->qkv.data + head.qkv;
    const Matrix dy = {job->dy + head.y, w->tokens, w->width, w->model};
    find_probabilities(w, job->args, head);
    multiply_tokens(w, w->dscores, q + 2 * w->model, dy, 1, NULL);
    softmax_down_backward(w->dscores, w->p, w->tokens, w->queries);
    if (job->dpair_bias) {
        floats_put(w->dpair_bias + head.square, w->dscores, w->tokens * w->queries, true);
    }
    if (job->dsample_bias.data) {
        transpose((float *)job->dsample_bias.data + head.sample_bias, w->tokens,
                  (Matrix){w->dscores, w->tokens, w->tokens, w->queries}, 1,
                  job->dsample_bias.accumulate);
    }
    if (!job->dqkv.data) return;
    float *dq = (float *)job->dqkv.data + head.qkv;
    const bool accumulate = job->dqkv.accumulate;
    transpose(dq, w->qkv_row, sum_over_keys(w, w->dscores, q + w->model), w->scale, accumulate);
    sum_over_queries(w, dq + w->model, accumulate, w->dscores,
                     (Matrix){q, w->tokens, w->width, w->qkv_row}, w->scale);
    sum_over_queries(w, dq + 2 * w->model, accumulate, w->p, dy, 1);
}

/* The bias itself is done with, so its memory takes the gradient the right way round. */
static void collect_pair_bias_gradient(Member me, const AttentionScratch *w, float *dpair_bias) {
    const size_t tokens = w->tokens;
    for (size_t head = 0; head < w->heads; head++) {
        const Matrix sums = {w->dpair_bias + head * tokens * w->queries, tokens, tokens,
                             w->queries};
        transpose(w->pair_bias + head * tokens * tokens, tokens, sums, 1, false);
    }
    team_add_to(me, dpair_bias, w->pair_bias, w->heads * tokens * tokens);
}

static void backward_share(Member me, const void *context) {
    const AttentionJob *job = context;
    const AttentionArgs *a = job->args;
    AttentionScratch w = start_worker(a, me);
    const Range mine = team_share(me, (size_t)a->y.n * w.heads, 1);
    for (size_t i = mine.begin; i < mine.end; i++) {
        if (i % w.heads == 0 && i + w.heads < mine.end) {
            look_ahead(&w, i / w.heads + 1, a->qkv.data, job->dy, job->dqkv.data, 5);
        }
        head_backward(&w, job, head_at(&w, i / w.heads, i % w.heads));
    }
    if (job->dpair_bias) collect_pair_bias_gradient(me, &w, job->dpair_bias);
}

static void backward(Backend *be, const AttentionArgs *a, const void *dy, Grad dqkv,
                     float *dpair_bias, Grad dsample_bias) {
    team_run(team_size(be, a), backward_share,
             &(AttentionJob){a, dy, dqkv, dsample_bias, dpair_bias});
}

void install_attention(Kernels *table) {
    table->attention_needs = needs;
    table->attention = forward;
    table->attention_backward = backward;
}
