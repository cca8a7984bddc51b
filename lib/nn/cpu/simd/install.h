/* install.h: each file of kernels puts its own into the table. */
#pragma once
#include "nn/cpu/simd/vec.h"
#include "nn/kernels.h"

void install_activation(Kernels *table) PER_ISA(install_activation);
void install_attention(Kernels *table) PER_ISA(install_attention);
void install_batchnorm(Kernels *table) PER_ISA(install_batchnorm);
void install_bucket_linear(Kernels *table) PER_ISA(install_bucket_linear);
void install_combine(Kernels *table) PER_ISA(install_combine);
void install_matmuls(Kernels *table) PER_ISA(install_matmuls);
void install_embedding(Kernels *table) PER_ISA(install_embedding);
void install_layernorm(Kernels *table) PER_ISA(install_layernorm);
void install_planes(Kernels *table) PER_ISA(install_planes);
void install_polynomial(Kernels *table) PER_ISA(install_polynomial);
void install_pool(Kernels *table) PER_ISA(install_pool);
void install_update(Kernels *table) PER_ISA(install_update);

/* All of them. tuned.c knows it as cpu_avx2_install and cpu_avx512_install. */
void install_all(Kernels *table) PER_ISA(install);
