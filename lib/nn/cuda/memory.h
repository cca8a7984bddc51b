/* memory.h: device memory, and the copies to and from it. */
#pragma once
#include "nn/cuda/gpu.h"

/* Also fills in the memory calls of the back end's Device. */
void memory_open(Gpu &gpu);
void memory_close(Gpu &gpu);
