/* by_sample.h: threads for the kernels whose portable loops are quick enough on one core. Each
 * member runs the portable kernel on its own samples. */
#pragma once
#include "nn/kernels.h"

void by_sample_install(Kernels *table);
