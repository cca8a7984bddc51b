/* bridge.h: between runtime.cpp, which sees NVIDIA's headers, and the emulator, which sees its own.
 * Only types that the two lay out alike appear here. */
#pragma once
#include <cuda_runtime.h>

namespace ptx {

cudaError_t launch(const void *kernel, dim3 blocks, dim3 threads, size_t shared_bytes,
                   cudaStream_t stream, void *const *arguments);
/* What its PTX was compiled for: 90 for compute_90. */
cudaError_t find_architecture(const void *kernel, int *architecture);

} // namespace ptx
