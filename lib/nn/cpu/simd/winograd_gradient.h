/* winograd_gradient.h: the gradients of a 3x3 convolution's weights and bias on 8x8 boards. */
#pragma once
#include "nn/cpu/simd/matmul_job.h"
#include "nn/cpu/simd/vec.h"

size_t winograd_gradient_floats(size_t in, size_t out) PER_ISA(winograd_gradient_floats);

/* Member m works in that many floats from scratch + m * member_stride, which the others read until
 * the next barrier. The team may not outnumber the boards. */
void winograd_gradient(Member me, const MatmulJob *job, float *scratch, size_t member_stride)
    PER_ISA(winograd_gradient);
