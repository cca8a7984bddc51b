/* Batch norm and layer norm. Sums are in double, as these are what the others are checked against.
 */
#include "nn/cpu/portable/loops.h"

/* The values that are normalised together: a channel's column, or a position's row. */
typedef struct {
    size_t first, step, count;
} NormGroup;

typedef struct {
    double mean, variance;
} Moments;

static Moments moments_of(const float *x, NormGroup g) {
    double sum = 0, squares = 0;
    for (size_t k = 0; k < g.count; k++) sum += x[g.first + k * g.step];
    const double mean = sum / (double)g.count;
    for (size_t k = 0; k < g.count; k++) {
        const double deviation = x[g.first + k * g.step] - mean;
        squares += deviation * deviation;
    }
    return (Moments){mean, squares / (double)g.count};
}

static NormGroup channel_of(Tensor x, int c) {
    return (NormGroup){(size_t)c, (size_t)x.c, tensor_rows(x)};
}

static void track_statistics(const BatchNormArgs *a, int c, Moments batch) {
    const double rows = (double)tensor_rows(a->x);
    if (rows < 2) return;
    const float mean = (float)batch.mean, unbiased = (float)(batch.variance * rows / (rows - 1));
    if (!isfinite(mean) || !isfinite(unbiased)) return;
    a->running_mean[c] += a->momentum * (mean - a->running_mean[c]);
    a->running_variance[c] += a->momentum * (unbiased - a->running_variance[c]);
}

void portable_batchnorm(Backend *be, const BatchNormArgs *a) {
    const float *x = a->x.data;
    float *y = a->y.data;
#pragma omp parallel for num_threads(be->threads)
    for (int c = 0; c < a->x.c; c++) {
        Moments m = {a->running_mean[c], a->running_variance[c]};
        if (a->batch_statistics) {
            m = moments_of(x, channel_of(a->x, c));
            track_statistics(a, c, m);
        }
        a->mean[c] = (float)m.mean;
        a->rstd[c] = (float)(1 / sqrt(m.variance + a->epsilon));
    }
    for (size_t row = 0; row < tensor_rows(a->x); row++)
        for (int c = 0; c < a->x.c; c++)
            *y++ = (*x++ - a->mean[c]) * a->rstd[c] * a->gamma[c] + a->beta[c];
    portable_epilogue(a->epilogue, a->y);
}

static void channel_backward(const BatchNormArgs *a, int c, const float *dy, float *dx,
                             float *dgamma, float *dbeta) {
    const float *x = a->x.data;
    const NormGroup g = channel_of(a->x, c);
    const double mean = a->mean[c], rstd = a->rstd[c];
    double sum = 0, weighted = 0;
    for (size_t k = 0, i = g.first; k < g.count; k++, i += g.step) {
        sum += dy[i];
        weighted += dy[i] * (x[i] - mean) * rstd;
    }
    if (dgamma) dgamma[c] += (float)weighted;
    if (dbeta) dbeta[c] += (float)sum;
    /* Running statistics are constants, so no gradient flows through them. */
    const double share = a->batch_statistics ? 1 / (double)g.count : 0;
    for (size_t k = 0, i = g.first; dx && k < g.count; k++, i += g.step)
        dx[i] +=
            (float)(a->gamma[c] * rstd * (dy[i] - share * (sum + (x[i] - mean) * rstd * weighted)));
}

void portable_batchnorm_backward(Backend *be, const BatchNormArgs *a, void *dy, Grad dx,
                                 float *dgamma, float *dbeta) {
    portable_epilogue_backward(a->epilogue, a->y, dy);
    open_gradient(dx, a->x);
#pragma omp parallel for num_threads(be->threads)
    for (int c = 0; c < a->x.c; c++) channel_backward(a, c, dy, dx.data, dgamma, dbeta);
}

void portable_layernorm(Backend *be, const LayerNormArgs *a) {
    const float *x = a->x.data;
    float *y = a->y.data;
    const size_t rows = tensor_rows(a->x), width = (size_t)a->x.c;
#pragma omp parallel for num_threads(be->threads)
    for (size_t row = 0; row < rows; row++) {
        const Moments m = moments_of(x, (NormGroup){row * width, 1, width});
        a->mean[row] = (float)m.mean;
        a->rstd[row] = (float)(1 / sqrt(m.variance + a->epsilon));
        for (size_t c = 0, i = row * width; c < width; c++, i++)
            y[i] = (x[i] - a->mean[row]) * a->rstd[row] * a->gamma[c] + a->beta[c];
    }
}

static void row_backward(const LayerNormArgs *a, size_t row, const float *dy, float *dx,
                         float *dgamma) {
    const float *x = a->x.data;
    const size_t width = (size_t)a->x.c;
    const double mean = a->mean[row], rstd = a->rstd[row];
    double sum = 0, weighted = 0;
    for (size_t c = 0, i = row * width; c < width; c++, i++) {
        const double normalised = (x[i] - mean) * rstd;
        sum += (double)dy[i] * a->gamma[c];
        weighted += (double)dy[i] * a->gamma[c] * normalised;
        if (dgamma) dgamma[c] += (float)(dy[i] * normalised);
    }
    for (size_t c = 0, i = row * width; dx && c < width; c++, i++)
        dx[i] += (float)(rstd * ((double)dy[i] * a->gamma[c] -
                                 (sum + (x[i] - mean) * rstd * weighted) / (double)width));
}

void portable_layernorm_backward(Backend *be, const LayerNormArgs *a, const void *dy, Grad dx,
                                 float *dgamma, float *dbeta) {
    (void)be;
    open_gradient(dx, a->x);
    portable_sum_rows(dy, tensor_rows(a->x), (size_t)a->x.c, dbeta);
    for (size_t row = 0; row < tensor_rows(a->x); row++) row_backward(a, row, dy, dx.data, dgamma);
}
