/* staging.h: Device.upload_inputs, which sends a batch while the step before it still runs. */
#pragma once
#include "nn/cuda/gpu.h"

void staging_open(Gpu &gpu);
void staging_close(Gpu &gpu);
