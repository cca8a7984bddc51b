/* conv.h: the ways to compute a convolution. conv.c chooses one from the shapes alone. */
#pragma once
#include "nn/cpu/simd/vec.h"
#include "nn/kernels.h"

/* 3x3 filters on 8x8 boards, with a stride and a padding of 1. */
extern const ProductKernels conv_winograd PER_ISA(conv_winograd);
/* Any shape, as a matrix product over copies of each output's inputs. */
extern const ProductKernels conv_patches PER_ISA(conv_patches);
