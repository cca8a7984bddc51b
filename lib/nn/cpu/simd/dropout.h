/* dropout.h: the masks of dropout_bits in nn/formulas.h, a vector at a time. */
#pragma once
#include "nn/cpu/simd/vec.h"
#include "nn/cpu/team.h"

/* y = x * mask + residual, over these elements of one sample, which begin at a multiple of 4. The
 * pointers are to the first of them. The residual is optional, and either it or x may be y. */
void drop(const Dropout *dropout, size_t sample, Range elements, float *y, const float *x,
          const float *residual) PER_ISA(drop);
