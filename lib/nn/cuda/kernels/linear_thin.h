/* linear_thin.h: a linear layer with at most four results in fp32, as a value head ends with. */
#pragma once
#include "nn/cuda/gpu.h"

bool linear_thin_fits(const MatmulArgs &a);
void linear_thin(Gpu &gpu, const MatmulArgs &a);
void linear_thin_backward(Gpu &gpu, const MatmulArgs &a, const float *dy, Grad dx, float *dweight,
                          float *dbias);
