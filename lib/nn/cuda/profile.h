/* profile.h: with $PLYKILN_CUDA_PROFILE set to a path, every launch is timed, and closing the back
 * end writes the bytes, FLOPs and time of each kernel there as JSON lines. */
#pragma once
#include "nn/cuda/gpu.h"

void profile_open(Gpu &gpu);
void profile_close(Gpu &gpu);
