/* activation.cuh: an activation with its dropout on one pack of a sweep, each way. With GELU set
 * the kind is known to the compiler. The state keeps the mask, a byte for each pack. */
#pragma once
#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/random.cuh"
#include "nn/cuda/kernels/sweep.cuh"

template <int N> DEVICE Floats<N> masked(Floats<N> values, unsigned kept, float rate) {
    const float factor = 1.0f / (1.0f - rate);
    for (int i = 0; i < N; i++) values[i] *= kept >> i & 1 ? factor : 0.0f;
    return values;
}

template <bool GELU, int N>
DEVICE Floats<N> activation_result(const ActivationArgs &a, Sweep sweep, unsigned row,
                                   Floats<N> x) {
    x = activate(GELU ? ACT_GELU : a.kind, x);
    if (a.dropout.rate == 0) return x;
    const unsigned positions = unsigned(a.x.h * a.x.w);
    const unsigned pack = row % positions * sweep.columns + sweep.column();
    const unsigned kept = dropout_mask<N>(a.dropout, row / positions, pack * N);
    static_cast<uint8_t *>(a.workspace.state)[sweep.pack(row)] = uint8_t(kept);
    return masked(x, kept, a.dropout.rate);
}

/* `saved` is what activation_saved gives. */
template <typename A, bool GELU>
DEVICE typename A::Values activation_gradient(const ActivationArgs &a, const void *saved,
                                              size_t pack, typename A::Values dy) {
    if (GELU || saved) dy = dy * slopes(GELU ? ACT_GELU : a.kind, A::load(saved, pack));
    if (a.dropout.rate == 0) return dy;
    return masked(dy, static_cast<const uint8_t *>(a.workspace.state)[pack], a.dropout.rate);
}

inline size_t mask_bytes(const ActivationArgs &a) {
    const size_t pack = 16 / type_bytes(a.x.type);
    return a.dropout.rate == 0 ? 0 : tensor_count(a.x) / (size_t(a.x.c) % pack == 0 ? pack : 1);
}
