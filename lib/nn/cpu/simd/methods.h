/* methods.h: the ways to compute a convolution or a linear layer. methods.c chooses one from the
 * shapes alone. */
#pragma once
#include "nn/cpu/simd/vec.h"
#include "nn/kernels.h"

/* 3x3 filters on 8x8 boards, with a stride and a padding of 1. */
extern const MatmulKernels conv_winograd PER_ISA(conv_winograd);
/* The same shapes, for so few channels that they would not fill a vector. */
extern const MatmulKernels conv_narrow PER_ISA(conv_narrow);
/* Any shape, as a matmul over copies of each output's inputs. */
extern const MatmulKernels linear_packed PER_ISA(linear_packed);
/* A linear layer with one output, as dot products. */
extern const MatmulKernels linear_single PER_ISA(linear_single);
