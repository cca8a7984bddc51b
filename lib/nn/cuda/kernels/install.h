/* install.h: each file of kernels fills in its own entries of the table. */
#pragma once
#include "nn/kernels.h"

void install_activation(Kernels &kernels);
void install_attention(Kernels &kernels);
void install_batchnorm(Kernels &kernels);
void install_bucket_linear(Kernels &kernels);
void install_combine(Kernels &kernels);
void install_conv(Kernels &kernels);
void install_copy(Kernels &kernels);
void install_initialize(Kernels &kernels);
void install_inputs(Kernels &kernels);
void install_layernorm(Kernels &kernels);
void install_linear(Kernels &kernels);
void install_losses(Kernels &kernels);
void install_polynomial(Kernels &kernels);
void install_pool(Kernels &kernels);
void install_scores(Kernels &kernels);
void install_update(Kernels &kernels);
