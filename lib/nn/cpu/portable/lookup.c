/* Kernels driven by integer inputs: planes, embeddings, buckets and the scores of candidates. */
#include "nn/cpu/portable/loops.h"

void portable_planes(Backend *be, const PlanesArgs *a) {
    (void)be;
    const size_t planes = (size_t)a->y.c;
    float *y = a->y.data;
    for (size_t sample = 0; sample < (size_t)a->y.n; sample++)
        for (int square = 0; square < 64; square++)
            for (size_t i = sample * planes; i < (sample + 1) * planes; i++) {
                const int plus = a->plus[i] >> square & 1;
                const int minus = a->minus ? a->minus[i] >> square & 1 : 0;
                *y++ = (float)(plus - minus) * (a->values ? a->values[i] : 1);
            }
}

static bool within(int16_t index, size_t count) { return index >= 0 && (size_t)index < count; }

/* Where a position's k-th index starts in the table and in the factor, unless it is skipped. */
static bool find_row(const EmbeddingArgs *a, size_t position, int k, size_t *in_table,
                     size_t *in_factor) {
    const int16_t *indices = (const int16_t *)a->indices.data + position * (size_t)a->indices.c;
    const int rows = a->vocabulary / a->buckets;
    const int row = indices[k] - rows * embedding_bucket(indices[0], a->vocabulary, a->buckets);
    *in_table = (size_t)indices[k] * (size_t)a->y.c;
    *in_factor = (size_t)row * (size_t)a->y.c;
    return row >= 0 && row < rows;
}

void portable_embedding(Backend *be, const EmbeddingArgs *a) {
    (void)be;
    const size_t width = (size_t)a->y.c;
    for (size_t row = 0; row < tensor_rows(a->y); row++) {
        float *y = (float *)a->y.data + row * width;
        for (size_t c = 0; c < width; c++) y[c] = a->bias ? a->bias[c] : 0;
        for (int k = 0; k < a->indices.c; k++) {
            size_t own, shared;
            if (!find_row(a, row, k, &own, &shared)) continue;
            if (a->factor)
                for (size_t c = 0; c < width; c++)
                    y[c] += a->table[own + c] + a->factor[shared + c];
            else
                add_scaled(y, a->table + own, 1, width);
        }
    }
    portable_epilogue(a->epilogue, a->y);
}

void portable_embedding_backward(Backend *be, const EmbeddingArgs *a, void *dy, float *dtable,
                                 float *dbias, float *dfactor) {
    (void)be;
    const size_t width = (size_t)a->y.c;
    portable_epilogue_backward(a->epilogue, a->y, dy);
    portable_sum_rows(dy, tensor_rows(a->y), width, dbias);
    for (size_t row = 0; dtable && row < tensor_rows(a->y); row++)
        for (int k = 0; k < a->indices.c; k++) {
            size_t own, shared;
            if (!find_row(a, row, k, &own, &shared)) continue;
            add_scaled(dtable + own, (float *)dy + row * width, 1, width);
            if (dfactor) add_scaled(dfactor + shared, (float *)dy + row * width, 1, width);
        }
}

void portable_bucket_linear(Backend *be, const BucketLinearArgs *a) {
    (void)be;
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    float *y = memset(a->y.data, 0, tensor_bytes(a->y));
    for (size_t sample = 0; sample < (size_t)a->y.n; sample++) {
        if (!within(a->bucket[sample], (size_t)a->buckets)) continue;
        const float *x = (const float *)a->x.data + sample * in;
        for (size_t o = 0, row = (size_t)a->bucket[sample] * out; o < out; o++, row++)
            y[sample * out + o] = dot(x, a->weight + row * in, in) + (a->bias ? a->bias[row] : 0);
    }
}

void portable_bucket_linear_backward(Backend *be, const BucketLinearArgs *a, const void *dy,
                                     Grad dx_grad, float *dweight, float *dbias) {
    (void)be;
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    float *dx = open_gradient(dx_grad, a->x);
    for (size_t sample = 0; sample < (size_t)a->y.n; sample++) {
        if (!within(a->bucket[sample], (size_t)a->buckets)) continue;
        const float *x = (const float *)a->x.data + sample * in;
        for (size_t o = 0, row = (size_t)a->bucket[sample] * out; o < out; o++, row++) {
            const float gradient = ((const float *)dy)[sample * out + o];
            if (dx) add_scaled(dx + sample * in, a->weight + row * in, gradient, in);
            if (dweight) add_scaled(dweight + row * in, x, gradient, in);
            if (dbias) dbias[row] += gradient;
        }
    }
}

/* Finds where a candidate's two vectors start within its sample, if it has them. */
static bool find_pair(const ScoresArgs *a, const int16_t *indices, size_t *from, size_t *to) {
    const size_t positions = tensor_positions(a->x), channels = (size_t)a->x.c;
    if (!a->pair_width || !within(indices[0], positions) || !within(indices[1], positions))
        return false;
    *from = (size_t)indices[0] * channels;
    *to = (size_t)indices[1] * channels + (size_t)a->pair_width;
    return true;
}

static float score_of(const ScoresArgs *a, const float *x, const int16_t *indices) {
    size_t from, to;
    float score = 0;
    if (find_pair(a, indices, &from, &to))
        score = a->pair_scale * dot(x + from, x + to, (size_t)a->pair_width);
    for (int j = a->pair_width ? 2 : 0; j < a->candidates.c; j++)
        if (within(indices[j], tensor_sample_count(a->x))) score += x[indices[j]];
    return score;
}

static void score_backward(const ScoresArgs *a, const float *x, const int16_t *indices, float dy,
                           float *dx) {
    size_t from, to;
    if (find_pair(a, indices, &from, &to)) {
        add_scaled(dx + from, x + to, dy * a->pair_scale, (size_t)a->pair_width);
        add_scaled(dx + to, x + from, dy * a->pair_scale, (size_t)a->pair_width);
    }
    for (int j = a->pair_width ? 2 : 0; j < a->candidates.c; j++)
        if (within(indices[j], tensor_sample_count(a->x))) dx[indices[j]] += dy;
}

static const int16_t *candidates_of(const ScoresArgs *a, size_t sample) {
    return (const int16_t *)a->candidates.data + sample * tensor_sample_count(a->candidates);
}

void portable_scores(Backend *be, const ScoresArgs *a) {
    (void)be;
    for (size_t sample = 0; sample < (size_t)a->y.n; sample++) {
        const float *x = (const float *)a->x.data + sample * tensor_sample_count(a->x);
        const int16_t *indices = candidates_of(a, sample);
        float *y = (float *)a->y.data + sample * (size_t)a->y.c;
        int k = 0;
        for (; k < a->y.c && indices[0] >= 0; k++, indices += a->candidates.c)
            y[k] = score_of(a, x, indices);
        for (; k < a->y.c; k++) y[k] = -INFINITY;
    }
}

void portable_scores_backward(Backend *be, const ScoresArgs *a, const float *dy, Grad dx_grad) {
    (void)be;
    const float *x = a->x.data;
    float *dx = open_gradient(dx_grad, a->x);
    for (size_t sample = 0; sample < (size_t)a->y.n; sample++, dy += a->y.c) {
        const size_t start = sample * tensor_sample_count(a->x);
        const int16_t *indices = candidates_of(a, sample);
        for (int k = 0; k < a->y.c && indices[0] >= 0; k++, indices += a->candidates.c)
            score_backward(a, x + start, indices, dy[k], dx + start);
    }
}
