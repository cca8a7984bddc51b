#include "nn/cpu/simd/install.h"

void install_all(Kernels *table) {
    install_activation(table);
    install_batchnorm(table);
    install_combine(table);
    install_conv(table);
    install_linear(table);
    install_planes(table);
    install_update(table);
}
