/* activation.h: the activations of nn/formulas.h over vectors, and over runs of floats. */
#pragma once
#include "nn/cpu/simd/vec_math.h"
#include "nn/cpu/team.h"

VEC_INLINE Vec vec_activation(Activation kind, Vec x) {
    const Vec clipped = vec_min(vec_splat(1), vec_relu(x));
    switch (kind) {
    case ACT_RELU: return vec_relu(x);
    case ACT_CLIPPED_RELU: return clipped;
    case ACT_SCRELU: return clipped * clipped;
    case ACT_TANH: return vec_tanh(x);
    case ACT_SIGMOID: return vec_sigmoid(x);
    case ACT_GELU: return x * vec_normal_cdf(x, vec_bell(x));
    case ACT_SQUARE: return x * x;
    default: return x;
    }
}

VEC_INLINE Vec vec_slope(Activation kind, Vec v) {
    const Vec zero = vec_zero(), one = vec_splat(1);
    switch (kind) {
    case ACT_RELU: return vec_if_less(zero, v, one, zero);
    case ACT_CLIPPED_RELU: return vec_if_less(zero, v, vec_if_less(v, one, one, zero), zero);
    case ACT_SCRELU: return vec_if_less(v, one, vec_twice_sqrt(v), zero);
    case ACT_TANH: return one - v * v;
    case ACT_SIGMOID: return v * (one - v);
    case ACT_GELU: {
        const Vec bell = vec_bell(v);
        return vec_scale_add(0.39894228f, v * bell, vec_normal_cdf(v, bell));
    }
    case ACT_SQUARE: return v + v;
    default: return one;
    }
}

/* y = activation(x). They may be the same memory. */
void activate(Activation kind, float *y, const float *x, size_t count) PER_ISA(activate);

/* dy *= activation_slope(v), in place. */
void scale_by_slope(Activation kind, float *dy, const float *v, size_t count)
    PER_ISA(scale_by_slope);

/* What a backward kernel does first with its Epilogue, as a pass of its own. */
void epilogue_backward(Backend *be, Epilogue epilogue, Tensor y, float *dy)
    PER_ISA(epilogue_backward);
