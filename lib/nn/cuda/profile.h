/* profile.h: with $PLYKILN_CUDA_PROFILE set to a path, the launches of work that repeats are timed,
 * and closing the back end writes the bytes, FLOPs and time of each kernel there as JSON lines. */
#pragma once
#include "nn/cuda/gpu.h"

void profile_open(Gpu &gpu);
/* Runs the body, and times its launches. Not for a first run, in which kernels are still being
 * loaded. */
void profile_run(Gpu &gpu, void (*body)(void *), void *context);
void profile_close(Gpu &gpu);
