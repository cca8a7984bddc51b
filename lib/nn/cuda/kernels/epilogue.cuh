/* epilogue.cuh: the residual and activation that kernels apply on their way out, and undo on their
 * way back. */
#pragma once
#include "nn/cuda/kernels/access.cuh"

/* ReLU is tested first, once a pack, so that the common case never reaches the switch. */
template <int N> DEVICE Floats<N> activate(Activation kind, Floats<N> values) {
    if (kind == ACT_RELU) {
        for (int i = 0; i < N; i++) values[i] = activation_apply(ACT_RELU, values[i]);
    } else if (kind != ACT_NONE) {
#pragma unroll
        for (int i = 0; i < N; i++) values[i] = activation_apply(kind, values[i]);
    }
    return values;
}

template <int N> DEVICE Floats<N> slopes(Activation kind, Floats<N> values) {
    if (kind == ACT_RELU) {
        for (int i = 0; i < N; i++) values[i] = activation_slope(ACT_RELU, values[i]);
    } else {
#pragma unroll
        for (int i = 0; i < N; i++) values[i] = activation_slope(kind, values[i]);
    }
    return values;
}

template <typename A>
DEVICE void store_result(Tensor y, Epilogue epilogue, size_t pack, typename A::Values result) {
    if (epilogue.residual) result += A::load(epilogue.residual, pack);
    A::store(y.data, pack, activate(epilogue.activation, result));
}

/* The gradient before the activation, which also replaces dy. */
template <typename A>
DEVICE typename A::Values undo_activation(Tensor y, Activation kind, void *dy, size_t pack) {
    typename A::Values gradient = A::load(dy, pack);
    if (kind == ACT_NONE) return gradient;
    gradient = gradient * slopes(kind, A::load(y.data, pack));
    A::store(dy, pack, gradient);
    return gradient;
}

inline int passes_to_store(Epilogue epilogue) { return epilogue.residual ? 2 : 1; }
inline int passes_to_undo(Epilogue epilogue) { return epilogue.activation == ACT_NONE ? 1 : 3; }
