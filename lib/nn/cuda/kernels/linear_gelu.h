/* linear_gelu.h: the matmuls on either side of a GELU, in bf16, with the GELU and its dropout in
 * their epilogues. */
#pragma once
#include "nn/cuda/gpu.h"

/* Writes y, and then does activation_after. */
bool linear_gelu_fits(Backend *be, const MatmulArgs &a);
void linear_gelu(Gpu &gpu, const MatmulArgs &a);

/* Does activation_before's backward pass from this layer's dy, and never stores dx. */
bool linear_gelu_backward_fits(Backend *be, const MatmulArgs &a);
void linear_gelu_backward(Gpu &gpu, const MatmulArgs &a, const void *dy);
