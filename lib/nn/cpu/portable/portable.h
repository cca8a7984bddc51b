/* portable.h: the back end of plain loops, which runs on any CPU and is the reference for the
 * others. Every sum has one fixed order, so its results do not depend on the number of threads. */
#pragma once
#include "nn/backend.h"

extern const Kernels portable_kernels;
extern const Device host_device; /* Ordinary memory, for every CPU back end. */
