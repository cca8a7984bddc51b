/* bias.h: what follows a matmul, which cuBLAS leaves to us. Each launches nothing if it has
 * nothing to do. */
#pragma once
#include "nn/cuda/gpu.h"

/* y = epilogue(y + bias), where the bias is optional. */
void bias_forward(Gpu &gpu, Tensor y, const float *bias, Epilogue epilogue);
/* Undoes the activation in dy, and adds dy's rows to dbias, which is optional. */
void bias_backward(Gpu &gpu, Tensor y, Epilogue epilogue, void *dy, float *dbias);
/* sums[i] += x[sample, i] */
void sum_samples(Gpu &gpu, Tensor x, float *sums);
