/* access.cuh: kernels move memory in packs of 16 bytes and compute on them in fp32. Each kernel is
 * a template over an Access, and dispatch() falls back to packs of one element where a row is no
 * whole number of packs. */
#pragma once
#include <cstring>
#include <cuda_bf16.h>

#include "nn/cuda/gpu.h"

#define DEVICE __device__ __forceinline__

using Bf16 = __nv_bfloat16;

template <int N> struct Floats {
    float lane[N];
    DEVICE float &operator[](int i) { return lane[i]; }
    DEVICE float operator[](int i) const { return lane[i]; }
};

#define FLOATS_OPERATOR(op)                                                          \
    template <int N> DEVICE Floats<N> operator op(Floats<N> a, const Floats<N> &b) { \
        for (int i = 0; i < N; i++) a[i] = a[i] op b[i];                             \
        return a;                                                                    \
    }                                                                                \
    template <int N> DEVICE Floats<N> operator op(Floats<N> a, float b) {            \
        for (int i = 0; i < N; i++) a[i] = a[i] op b;                                \
        return a;                                                                    \
    }
FLOATS_OPERATOR(+)
FLOATS_OPERATOR(-)
FLOATS_OPERATOR(*)
#undef FLOATS_OPERATOR

template <int N> DEVICE void operator+=(Floats<N> &a, const Floats<N> &b) { a = a + b; }

template <int N> DEVICE float sum_of(const Floats<N> &values) {
    float sum = values[0];
    for (int i = 1; i < N; i++) sum += values[i];
    return sum;
}

DEVICE float to_float(float value) { return value; }
DEVICE float to_float(Bf16 value) { return __bfloat162float(value); }
DEVICE void assign(float &element, float value) { element = value; }
DEVICE void assign(Bf16 &element, float value) { element = __float2bfloat16(value); }

/* For kernels that do too little to be worth a copy for each type. */
DEVICE float element_of(const void *data, ElementType type, size_t i) {
    return type == TYPE_BF16 ? to_float(static_cast<const Bf16 *>(data)[i])
                             : static_cast<const float *>(data)[i];
}

/* Between a 32-bit word and the one or two elements in it. */
DEVICE void unpack_word(float, unsigned word, float *values) { values[0] = __uint_as_float(word); }
DEVICE void unpack_word(Bf16, unsigned word, float *values) {
    values[0] = __uint_as_float(word << 16);
    values[1] = __uint_as_float(word & 0xffff0000u);
}
DEVICE unsigned pack_word(float, const float *values) { return __float_as_uint(values[0]); }
DEVICE unsigned pack_word(Bf16, const float *values) {
    const __nv_bfloat162 pair = __floats2bfloat162_rn(values[0], values[1]);
    unsigned word;
    memcpy(&word, &pair, sizeof word);
    return word;
}

template <typename T> constexpr int PACK_SIZE = int(16 / sizeof(T));

/* Packs of N elements of type T: one element, or a multiple of 16 bytes. Indices count packs. */
template <typename T, int N> struct Access {
    using Element = T;
    using Values = Floats<N>;
    using Parameters = Access<float, N>; /* The fp32 numbers that go with a pack. */
    static constexpr int SIZE = N;

    static DEVICE Values load(const void *base, size_t pack) {
        Values values;
        if constexpr (N == 1) {
            values[0] = to_float(static_cast<const T *>(base)[pack]);
        } else {
            for (int i = 0; i < VECTORS; i++) {
                const uint4 vector = static_cast<const uint4 *>(base)[pack * VECTORS + i];
                float *out = values.lane + i * PACK_SIZE<T>;
                unpack_word(T(), vector.x, out);
                unpack_word(T(), vector.y, out + PER_WORD);
                unpack_word(T(), vector.z, out + 2 * PER_WORD);
                unpack_word(T(), vector.w, out + 3 * PER_WORD);
            }
        }
        return values;
    }

    static DEVICE void store(void *base, size_t pack, const Values &values) {
        if constexpr (N == 1) {
            assign(static_cast<T *>(base)[pack], values[0]);
        } else {
            for (int i = 0; i < VECTORS; i++) {
                const float *in = values.lane + i * PACK_SIZE<T>;
                static_cast<uint4 *>(base)[pack * VECTORS + i] =
                    uint4{pack_word(T(), in), pack_word(T(), in + PER_WORD),
                          pack_word(T(), in + 2 * PER_WORD), pack_word(T(), in + 3 * PER_WORD)};
            }
        }
    }

    static DEVICE Values load_or_zero(const void *base, size_t pack) {
        return base ? load(base, pack) : Values{};
    }

    static DEVICE void write(Grad grad, size_t pack, const Values &values) {
        if (grad.data)
            store(grad.data, pack, grad.accumulate ? values + load(grad.data, pack) : values);
    }

  private:
    static constexpr int VECTORS = N / PACK_SIZE<T>, PER_WORD = PACK_SIZE<T> / 4;
};

/* Calls body(Access<...>()) with the widest packs that divide `width`. */
template <typename Body> void dispatch(ElementType type, size_t width, Body body) {
    if (type == TYPE_BF16)
        width % PACK_SIZE<Bf16> == 0 ? body(Access<Bf16, PACK_SIZE<Bf16>>())
                                     : body(Access<Bf16, 1>());
    else
        width % PACK_SIZE<float> == 0 ? body(Access<float, PACK_SIZE<float>>())
                                      : body(Access<float, 1>());
}

/* For kernels that are only given whole packs. */
template <typename Body> void dispatch_packs(ElementType type, Body body) {
    type == TYPE_BF16 ? body(Access<Bf16, PACK_SIZE<Bf16>>())
                      : body(Access<float, PACK_SIZE<float>>());
}

/* For kernels that only ever touch single elements. */
template <typename Body> void dispatch_elements(ElementType type, Body body) {
    type == TYPE_BF16 ? body(Access<Bf16, 1>()) : body(Access<float, 1>());
}
