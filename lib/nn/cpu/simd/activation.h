/* activation.h: the activations of nn/formulas.h over runs of floats. */
#pragma once
#include "nn/cpu/simd/vec.h"
#include "nn/cpu/team.h"

/* y = activation(x). They may be the same memory. */
void activate(Activation kind, float *y, const float *x, size_t count) PER_ISA(activate);

/* dy *= activation_slope(v), in place. */
void scale_by_slope(Activation kind, float *dy, const float *v, size_t count)
    PER_ISA(scale_by_slope);

/* What a backward kernel does first with its Epilogue, as a pass of its own. */
void epilogue_backward(Backend *be, Epilogue epilogue, Tensor y, float *dy)
    PER_ISA(epilogue_backward);
