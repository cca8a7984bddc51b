/* batchnorm.h: batch norm in four halves, for a convolution that does some of them itself. */
#pragma once
#include "nn/cuda/gpu.h"

/* Forward: finds mean and rstd, and with a gate the pooled means; then writes y. */
void norm_statistics(Gpu &gpu, const SplitNorm &s);
void norm_apply(Gpu &gpu, const SplitNorm &s);

/* Backward: sums over dy, which give dgate or else dgamma and dbeta; then writes x's gradient. */
void norm_sums(Gpu &gpu, const SplitNorm &s);
void norm_gradient(Gpu &gpu, const SplitNorm &s, Grad dx);
/* Between those two, once dpooled is known. It does nothing without a gate. */
void norm_finish_gated(Gpu &gpu, const SplitNorm &s);
