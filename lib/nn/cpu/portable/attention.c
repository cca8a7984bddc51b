/* Attention, one query at a time. Backward works out the probabilities again. */
#include "nn/cpu/portable/loops.h"

/* Where one query's operands are, as indices of floats. */
typedef struct {
    size_t tokens, width, stride; /* stride: from one token to the next in qkv. */
    size_t q, k, v;               /* In qkv; k and v are those of token 0. */
    size_t y, pair_bias, sample_bias;
    float scale;
} Query;

static Query query_at(const AttentionArgs *a, int sample, int head, size_t token) {
    const size_t tokens = tensor_positions(a->y), model = (size_t)a->y.c;
    const size_t width = model / (size_t)a->heads, first_row = (size_t)sample * tokens;
    const size_t start = first_row * 3 * model + (size_t)head * width;
    const size_t pair_row = ((size_t)head * tokens + token) * tokens;
    return (Query){
        .tokens = tokens,
        .width = width,
        .stride = 3 * model,
        .q = start + token * 3 * model,
        .k = start + model,
        .v = start + 2 * model,
        .y = (first_row + token) * model + (size_t)head * width,
        .pair_bias = pair_row,
        .sample_bias = first_row * (size_t)a->heads * tokens + pair_row,
        .scale = 1 / sqrtf((float)width),
    };
}

static void find_probabilities(const AttentionArgs *a, const Query *q, float *p) {
    const float *qkv = a->qkv.data, *sample_bias = a->sample_bias;
    float largest = -INFINITY, sum = 0;
    for (size_t j = 0; j < q->tokens; j++) {
        p[j] = q->scale * dot(qkv + q->q, qkv + q->k + j * q->stride, q->width);
        if (a->pair_bias) p[j] += a->pair_bias[q->pair_bias + j];
        if (sample_bias) p[j] += sample_bias[q->sample_bias + j];
        if (p[j] > largest) largest = p[j];
    }
    for (size_t j = 0; j < q->tokens; j++) {
        p[j] = expf(p[j] - largest);
        sum += p[j];
    }
    for (size_t j = 0; j < q->tokens; j++) p[j] /= sum;
}

static void query_forward(const AttentionArgs *a, Query q) {
    const float *qkv = a->qkv.data;
    float p[ATTENTION_MAX_TOKENS], *y = (float *)a->y.data + q.y;
    find_probabilities(a, &q, p);
    memset(y, 0, q.width * sizeof *y);
    for (size_t j = 0; j < q.tokens; j++) add_scaled(y, qkv + q.v + j * q.stride, p[j], q.width);
}

void portable_attention(Backend *be, const AttentionArgs *a) {
#pragma omp parallel for num_threads(be->threads)
    for (int head = 0; head < a->heads; head++)
        for (int sample = 0; sample < a->y.n; sample++)
            for (size_t token = 0; token < tensor_positions(a->y); token++)
                query_forward(a, query_at(a, sample, head, token));
}

static void query_backward(const AttentionArgs *a, Query q, const float *dy, float *dqkv,
                           float *dpair_bias, float *dsample_bias) {
    const float *qkv = a->qkv.data;
    float p[ATTENTION_MAX_TOKENS];
    find_probabilities(a, &q, p);
    /* The mean of dy . v under p, which softmax subtracts from each key's gradient. */
    const float expected = dot(dy + q.y, (const float *)a->y.data + q.y, q.width);
    for (size_t j = 0; j < q.tokens; j++) {
        const size_t key = q.k + j * q.stride, value = q.v + j * q.stride;
        const float dscore = p[j] * (dot(dy + q.y, qkv + value, q.width) - expected);
        if (dpair_bias) dpair_bias[q.pair_bias + j] += dscore;
        if (dsample_bias) dsample_bias[q.sample_bias + j] += dscore;
        if (!dqkv) continue;
        add_scaled(dqkv + q.q, qkv + key, dscore * q.scale, q.width);
        add_scaled(dqkv + key, qkv + q.q, dscore * q.scale, q.width);
        add_scaled(dqkv + value, dy + q.y, p[j], q.width);
    }
}

void portable_attention_backward(Backend *be, const AttentionArgs *a, const void *dy, Grad dqkv,
                                 float *dpair_bias, Grad dsample_bias) {
    const int tokens = a->y.h * a->y.w;
    open_gradient(dqkv, a->qkv);
    open_gradient(dsample_bias, (Tensor){NULL, TYPE_F32, a->y.n, a->heads, tokens, tokens});
#pragma omp parallel for num_threads(be->threads)
    for (int head = 0; head < a->heads; head++)
        for (int sample = 0; sample < a->y.n; sample++)
            for (size_t token = 0; token < (size_t)tokens; token++)
                query_backward(a, query_at(a, sample, head, token), dy, dqkv.data, dpair_bias,
                               dsample_bias.data);
}
