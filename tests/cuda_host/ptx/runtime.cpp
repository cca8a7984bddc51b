/* runtime.cpp: those of the CUDA runtime's calls whose structs the emulator's header abridges. */
#include <cstring>

#include "../emulator/card.h"
#include "bridge.h"

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    std::memset(properties, 0, sizeof *properties);
    emulator::describe_card(*properties);
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    return ptx::find_architecture(kernel, &attributes->ptxVersion);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments) {
    if (config->numAttrs > 0) return cudaErrorNotSupported;
    return ptx::launch(kernel, config->gridDim, config->blockDim, config->dynamicSmemBytes,
                       config->stream, arguments);
}
