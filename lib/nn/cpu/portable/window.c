/* Kernels that slide a window over an image: convolution (and so linear layers) and pooling. */
#include "nn/cpu/portable/loops.h"

/* The part of one output position's window that lies inside the image. */
typedef struct {
    int rows, columns;
    size_t position; /* Its top left, counted over the whole batch. */
    size_t tap;      /* The same place, counted within the window. */
} Window;

static Window window_at(Tensor x, Tensor y, size_t row, int height, int width, int stride,
                        int padding) {
    const int place = (int)(row % tensor_positions(y));
    const int top = place / y.w * stride - padding, left = place % y.w * stride - padding;
    const int first_row = MAX(top, 0), first_column = MAX(left, 0);
    return (Window){
        .rows = MIN(top + height, x.h) - first_row,
        .columns = MIN(left + width, x.w) - first_column,
        .position = row / tensor_positions(y) * tensor_positions(x) +
                    (size_t)(first_row * x.w + first_column),
        .tap = (size_t)((first_row - top) * width + first_column - left),
    };
}

/* With channels last, each row of a window is one run of floats in both x and a filter. */
typedef struct {
    size_t count, length;
    size_t x, x_step, filter, filter_step, filter_size;
} Runs;

static Runs runs_at(const MatmulArgs *a, size_t row) {
    const Window w = window_at(a->x, a->y, row, a->kernel, a->kernel, a->stride, a->padding);
    const size_t channels = (size_t)a->x.c, kernel = (size_t)a->kernel;
    return (Runs){
        .count = (size_t)w.rows,
        .length = (size_t)w.columns * channels,
        .x = w.position * channels,
        .x_step = (size_t)a->x.w * channels,
        .filter = w.tap * channels,
        .filter_step = kernel * channels,
        .filter_size = kernel * kernel * channels,
    };
}

void portable_matmul(Backend *be, const MatmulArgs *a) {
    const float *x = a->x.data;
    float *y = a->y.data;
    const size_t rows = tensor_rows(a->y), outputs = (size_t)a->y.c;
#pragma omp parallel for num_threads(be->threads)
    for (size_t row = 0; row < rows; row++) {
        const Runs r = runs_at(a, row);
        for (size_t o = 0; o < outputs; o++) {
            const float *filter = a->weight + o * r.filter_size + r.filter;
            float sum = a->bias ? a->bias[o] : 0;
            for (size_t i = 0; i < r.count; i++)
                sum += dot(x + r.x + i * r.x_step, filter + i * r.filter_step, r.length);
            y[row * outputs + o] = sum;
        }
    }
    portable_epilogue(a->epilogue, a->y);
}

static void matmul_input_gradient(const MatmulArgs *a, size_t sample, const float *dy, float *dx) {
    const size_t positions = tensor_positions(a->y), outputs = (size_t)a->y.c;
    for (size_t row = sample * positions; row < (sample + 1) * positions; row++) {
        const Runs r = runs_at(a, row);
        for (size_t o = 0; o < outputs; o++) {
            const float *filter = a->weight + o * r.filter_size + r.filter;
            for (size_t i = 0; i < r.count; i++)
                add_scaled(dx + r.x + i * r.x_step, filter + i * r.filter_step,
                           dy[row * outputs + o], r.length);
        }
    }
}

static void matmul_weight_gradient(const MatmulArgs *a, size_t first, size_t end, const float *dy,
                                   float *dweight) {
    const float *x = a->x.data;
    for (size_t row = 0; row < tensor_rows(a->y); row++) {
        const Runs r = runs_at(a, row);
        for (size_t o = first; o < end; o++) {
            float *dfilter = dweight + o * r.filter_size + r.filter;
            for (size_t i = 0; i < r.count; i++)
                add_scaled(dfilter + i * r.filter_step, x + r.x + i * r.x_step,
                           dy[row * (size_t)a->y.c + o], r.length);
        }
    }
}

void portable_matmul_backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                              float *dbias) {
    const int filters_at_once = 8, outputs = a->y.c;
    portable_epilogue_backward(a->epilogue, a->y, dy);
    portable_sum_rows(dy, tensor_rows(a->y), (size_t)outputs, dbias);
    if (open_gradient(dx, a->x)) {
#pragma omp parallel for num_threads(be->threads)
        for (int sample = 0; sample < a->y.n; sample++)
            matmul_input_gradient(a, (size_t)sample, dy, dx.data);
    }
    if (!dweight) return;
#pragma omp parallel for num_threads(be->threads)
    for (int o = 0; o < outputs; o += filters_at_once)
        matmul_weight_gradient(a, (size_t)o, (size_t)MIN(o + filters_at_once, outputs), dy,
                               dweight);
}

static Window pool_window(const PoolArgs *a, size_t row) {
    return window_at(a->x, a->y, row, a->window_h, a->window_w, a->stride, a->padding);
}

/* The index in x of a window's k-th element of channel c, in reading order. */
static size_t pool_index(const PoolArgs *a, Window w, int k, int c) {
    const size_t position = w.position + (size_t)(k / w.columns * a->x.w + k % w.columns);
    return position * (size_t)a->x.c + (size_t)c;
}

static size_t pool_largest(const PoolArgs *a, Window w, int c) {
    const float *x = a->x.data;
    size_t best = pool_index(a, w, 0, c);
    for (int k = 1; k < w.rows * w.columns; k++) {
        const size_t i = pool_index(a, w, k, c);
        if (x[i] > x[best] || isnan(x[i])) best = i;
    }
    return best;
}

static float pool_mean(const PoolArgs *a, Window w, int c) {
    const float *x = a->x.data;
    float sum = 0;
    for (int k = 0; k < w.rows * w.columns; k++) sum += x[pool_index(a, w, k, c)];
    return sum / (float)(a->window_h * a->window_w);
}

void portable_pool(Backend *be, const PoolArgs *a) {
    (void)be;
    const float *x = a->x.data;
    float *y = a->y.data;
    for (size_t row = 0; row < tensor_rows(a->y); row++) {
        const Window w = pool_window(a, row);
        for (int c = 0; c < a->y.c; c++)
            *y++ = a->maximum ? x[pool_largest(a, w, c)] : pool_mean(a, w, c);
    }
}

void portable_pool_backward(Backend *be, const PoolArgs *a, const void *dy_data, Grad dx_grad) {
    (void)be;
    const float *dy = dy_data;
    float *dx = open_gradient(dx_grad, a->x);
    for (size_t row = 0; row < tensor_rows(a->y); row++) {
        const Window w = pool_window(a, row);
        for (int c = 0; c < a->y.c; c++, dy++) {
            if (a->maximum) dx[pool_largest(a, w, c)] += *dy;
            for (int k = 0; !a->maximum && k < w.rows * w.columns; k++)
                dx[pool_index(a, w, k, c)] += *dy / (float)(a->window_h * a->window_w);
        }
    }
}
