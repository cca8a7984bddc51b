/* probe.h: which of the compiled versions of the kernels the current GPU runs. */
#pragma once
#include <cuda_runtime.h>

/* Gives 80 for code that was compiled for sm_80, which may be older than the card. Fails if the
 * build has no code that the card can run. */
cudaError_t probe_code_architecture(int *architecture);
