/* conv_narrow.h: the fused 3x3 convolution of boards with at most 64 channels, in bf16. It does all
 * that MatmulArgs asks, the work of the norms on both sides included. */
#pragma once
#include "nn/cuda/gpu.h"

bool conv_narrow_fits(Backend *be, const MatmulArgs &a);
void conv_narrow_forward(Gpu &gpu, const MatmulArgs &a);
/* The epilogue is undone already, and norm_after's sums are finished. */
void conv_narrow_backward(Gpu &gpu, const MatmulArgs &a, const void *dy, Grad dx, float *dweight);
