/* loops.h: the portable kernels, and the small loops that they share. Private to this folder. */
#pragma once
#include <string.h>

#include "nn/backend.h"

/* Eight running sums in a fixed order: a compiler may vectorise them without changing the result.
 */
static inline float dot(const float *a, const float *b, size_t count) {
    float lanes[8] = {0}, sum = 0;
    const size_t whole = count - count % 8;
    for (size_t i = 0; i < whole; i += 8)
        for (size_t lane = 0; lane < 8; lane++) lanes[lane] += a[i + lane] * b[i + lane];
    for (size_t i = whole; i < count; i++) sum += a[i] * b[i];
    for (size_t lane = 0; lane < 8; lane++) sum += lanes[lane];
    return sum;
}

static inline void add_scaled(float *y, const float *x, float scale, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) y[i] += scale * x[i];
}

/* Readies a gradient for `+=`. NULL if it is not wanted. */
static inline float *open_gradient(Grad grad, Tensor like) {
    if (grad.data && !grad.accumulate) memset(grad.data, 0, tensor_bytes(like));
    return grad.data;
}

void portable_epilogue(Epilogue epilogue, Tensor y);
void portable_epilogue_backward(Epilogue epilogue, Tensor y, float *dy);
/* sums[i] += x[row, i] over the rows. Does nothing without sums. */
void portable_sum_rows(const float *x, size_t rows, size_t width, float *sums);

void portable_matmul(Backend *be, const MatmulArgs *a);
void portable_matmul_backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                              float *dbias);
void portable_batchnorm(Backend *be, const BatchNormArgs *a);
void portable_batchnorm_backward(Backend *be, const BatchNormArgs *a, void *dy, Grad dx,
                                 float *dgamma, float *dbeta);
void portable_layernorm(Backend *be, const LayerNormArgs *a);
void portable_layernorm_backward(Backend *be, const LayerNormArgs *a, const void *dy, Grad dx,
                                 float *dgamma, float *dbeta);
void portable_activation(Backend *be, const ActivationArgs *a);
void portable_activation_backward(Backend *be, const ActivationArgs *a, const void *dy, Grad dx,
                                  float *dbias);
void portable_polynomial(Backend *be, const PolynomialArgs *a);
void portable_polynomial_backward(Backend *be, const PolynomialArgs *a, const void *dy, Grad dx,
                                  float *da);
void portable_combine(Backend *be, const CombineArgs *a);
void portable_combine_backward(Backend *be, const CombineArgs *a, void *dy, Grad da, Grad db);
void portable_copy(Backend *be, const CopyArgs *a);
void portable_sum_samples(Backend *be, Tensor x, float *sums);
void portable_pool(Backend *be, const PoolArgs *a);
void portable_pool_backward(Backend *be, const PoolArgs *a, const void *dy, Grad dx);
void portable_planes(Backend *be, const PlanesArgs *a);
void portable_embedding(Backend *be, const EmbeddingArgs *a);
void portable_embedding_backward(Backend *be, const EmbeddingArgs *a, void *dy, float *dtable,
                                 float *dbias, float *dfactor);
void portable_bucket_linear(Backend *be, const BucketLinearArgs *a);
void portable_bucket_linear_backward(Backend *be, const BucketLinearArgs *a, const void *dy,
                                     Grad dx, float *dweight, float *dbias);
void portable_attention(Backend *be, const AttentionArgs *a);
void portable_attention_backward(Backend *be, const AttentionArgs *a, const void *dy, Grad dqkv,
                                 float *dpair_bias, Grad dsample_bias);
void portable_scores(Backend *be, const ScoresArgs *a);
void portable_scores_backward(Backend *be, const ScoresArgs *a, const float *dy, Grad dx);
void portable_cross_entropy(Backend *be, const LossArgs *a, Grad dx);
void portable_squared_error(Backend *be, const LossArgs *a, Grad dx);
void portable_initialize(Backend *be, float *weights, size_t count, Init init, uint64_t seed,
                         uint32_t stream);
void portable_update(Backend *be, const UpdateArgs *a);
