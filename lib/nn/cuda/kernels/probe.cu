#include "nn/cuda/kernels/probe.h"

namespace {

__global__ void probe_kernel() {}

} // namespace

cudaError_t probe_code_architecture(int *architecture) {
    cudaFuncAttributes attributes = {};
    const cudaError_t result = cudaFuncGetAttributes(&attributes, probe_kernel);
    *architecture = attributes.ptxVersion;
    return result;
}
