#include "nn/cpu/simd/install.h"

void install_all(Kernels *table) {
    install_activation(table);
    install_attention(table);
    install_batchnorm(table);
    install_bucket_linear(table);
    install_combine(table);
    install_matmuls(table);
    install_embedding(table);
    install_layernorm(table);
    install_planes(table);
    install_polynomial(table);
    install_pool(table);
    install_update(table);
}
