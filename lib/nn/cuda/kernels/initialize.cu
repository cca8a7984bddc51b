/* initialize.cu: first weights. */
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/random.cuh"
#include "nn/cuda/kernels/sweep.cuh"

namespace {

__global__ void initialize_kernel(float *weights, size_t count, Init init, uint64_t seed,
                                  uint32_t stream) {
    for (size_t i = flat_first(); i < count; i += flat_step())
        weights[i] = init_from_bits(init, curand_block(seed, uint32_t(i), 0, stream, 0));
}

void initialize(Backend *be, float *weights, size_t count, Init init, uint64_t seed,
                uint32_t stream) {
    Gpu &gpu = gpu_of(be);
    launch(gpu, {"initialize", double(count * sizeof(float)), 0}, initialize_kernel,
           flat_grid(gpu, count), weights, count, init, seed, stream);
}

} // namespace

void install_initialize(Kernels &kernels) { kernels.initialize = initialize; }
