/* Kernels that treat each element by itself, and the epilogue that others end with. */
#include "nn/cpu/portable/loops.h"

void portable_epilogue(Epilogue epilogue, Tensor y) {
    float *values = y.data;
    if (epilogue.residual) add_scaled(values, epilogue.residual, 1, tensor_count(y));
    if (epilogue.activation == ACT_NONE) return;
    for (size_t i = 0; i < tensor_count(y); i++)
        values[i] = activation_apply(epilogue.activation, values[i]);
}

void portable_epilogue_backward(Epilogue epilogue, Tensor y, float *dy) {
    const float *values = y.data;
    if (epilogue.activation == ACT_NONE) return;
    for (size_t i = 0; i < tensor_count(y); i++)
        dy[i] *= activation_slope(epilogue.activation, values[i]);
}

void portable_sum_rows(const float *x, size_t rows, size_t width, float *sums) {
    for (size_t row = 0; sums && row < rows; row++) add_scaled(sums, x + row * width, 1, width);
}

void portable_sum_samples(Backend *be, Tensor x, float *sums) {
    (void)be;
    portable_sum_rows(x.data, (size_t)x.n, tensor_sample_count(x), sums);
}

/* The mask's factor for element k of a sample. `bits` carries over from the element before. */
static float mask_factor(const Dropout *dropout, int sample, size_t k, Philox *bits) {
    if (dropout->rate == 0) return 1;
    if (k % 4 == 0)
        *bits = dropout_bits(*dropout->noise, dropout->stream, (uint32_t)sample, (uint32_t)(k / 4));
    return dropout_factor(dropout->rate, bits->word[k % 4]);
}

void portable_activation(Backend *be, const ActivationArgs *a) {
    const float *x = a->x.data, *residual = a->residual;
    float *y = a->y.data;
    const size_t count = tensor_sample_count(a->y);
#pragma omp parallel for num_threads(be->threads)
    for (int sample = 0; sample < a->y.n; sample++) {
        Philox bits = {{0}};
        for (size_t k = 0, i = (size_t)sample * count; k < count; k++, i++) {
            y[i] = activation_apply(a->kind, x[i]) * mask_factor(&a->dropout, sample, k, &bits);
            if (residual) y[i] += residual[i];
        }
    }
}

void portable_activation_backward(Backend *be, const ActivationArgs *a, const void *dy_data,
                                  Grad dx_grad, float *dbias) {
    const float *dy = dy_data, *saved = activation_saved(a);
    float *dx = open_gradient(dx_grad, a->x);
    const size_t count = tensor_sample_count(a->y);
#pragma omp parallel for num_threads(be->threads)
    for (int sample = 0; sample < a->y.n; sample++) {
        Philox bits = {{0}};
        for (size_t k = 0, i = (size_t)sample * count; k < count; k++, i++) {
            const float slope = saved ? activation_slope(a->kind, saved[i]) : 1;
            dx[i] += dy[i] * mask_factor(&a->dropout, sample, k, &bits) * slope;
        }
    }
    portable_sum_rows(dx, tensor_rows(a->x), (size_t)a->x.c, dbias);
}

void portable_polynomial(Backend *be, const PolynomialArgs *a) {
    (void)be;
    const float *x = a->x.data;
    float *y = a->y.data;
    for (size_t row = 0, i = 0; row < tensor_rows(a->y); row++)
        for (int c = 0; c < a->y.c; c++, i++) y[i] = x[i] + a->a[c] * (x[i] * x[i] - 1);
}

void portable_polynomial_backward(Backend *be, const PolynomialArgs *a, const void *dy_data,
                                  Grad dx_grad, float *da) {
    (void)be;
    const float *x = a->x.data, *dy = dy_data;
    float *dx = open_gradient(dx_grad, a->x);
    for (size_t row = 0, i = 0; row < tensor_rows(a->y); row++)
        for (int c = 0; c < a->y.c; c++, i++) {
            if (dx) dx[i] += dy[i] * (1 + 2 * a->a[c] * x[i]);
            if (da) da[c] += dy[i] * (x[i] * x[i] - 1);
        }
}

/* Where the row of b that meets this row of a starts. */
static size_t second_operand_start(const CombineArgs *a, size_t row) {
    return (tensor_positions(a->b) == 1 ? row / tensor_positions(a->a) : row) * (size_t)a->b.c;
}

void portable_combine(Backend *be, const CombineArgs *a) {
    (void)be;
    const float *first = a->a.data, *second = a->b.data;
    float *y = a->y.data;
    for (size_t row = 0, i = 0; row < tensor_rows(a->y); row++) {
        size_t j = second_operand_start(a, row);
        for (int c = 0; c < a->y.c; c++, i++, j++)
            y[i] = a->multiply ? first[i] * second[j] : first[i] + second[j];
    }
    portable_epilogue(a->epilogue, a->y);
}

void portable_combine_backward(Backend *be, const CombineArgs *a, void *dy_data, Grad da, Grad db) {
    (void)be;
    const float *first = a->a.data, *second = a->b.data, *dy = dy_data;
    float *dfirst = open_gradient(da, a->a), *dsecond = open_gradient(db, a->b);
    portable_epilogue_backward(a->epilogue, a->y, dy_data);
    for (size_t row = 0, i = 0; row < tensor_rows(a->y); row++) {
        size_t j = second_operand_start(a, row);
        for (int c = 0; c < a->y.c; c++, i++, j++) {
            if (dfirst) dfirst[i] += a->multiply ? dy[i] * second[j] : dy[i];
            if (dsecond) dsecond[j] += a->multiply ? dy[i] * first[i] : dy[i];
        }
    }
}

void portable_copy(Backend *be, const CopyArgs *a) {
    (void)be;
    for (size_t row = 0; row < a->rows; row++) {
        float *dst = (float *)a->dst + row * a->dst_stride;
        const float *src = (const float *)a->src + row * a->src_stride;
        if (a->accumulate)
            add_scaled(dst, src, 1, a->width);
        else
            memcpy(dst, src, a->width * sizeof *dst);
    }
}
