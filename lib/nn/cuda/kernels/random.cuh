/* random.cuh: cuRAND's Philox, addressed so as to give the CPU's bits. */
#pragma once
#include <curand_kernel.h>

#include "nn/cuda/kernels/access.cuh"

/* philox(seed, c0, c1, c2, c3), for c1 < 2^30: cuRAND's offset counts words, four to a value of
 * (c0, c1). */
DEVICE Philox curand_block(uint64_t seed, uint32_t c0, uint32_t c1, uint32_t c2, uint32_t c3) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, uint64_t{c3} << 32 | c2, (uint64_t{c1} << 32 | c0) * 4, &state);
    const uint4 words = curand4(&state);
    return {{words.x, words.y, words.z, words.w}};
}

/* Chosen by comparison, because an index known only at run time would move the words out of
 * registers. */
DEVICE uint32_t word_of(const Philox &bits, unsigned i) {
    return i == 0 ? bits.word[0] : i == 1 ? bits.word[1] : i == 2 ? bits.word[2] : bits.word[3];
}

/* A bit for each of N elements of a sample from `first`, which N divides: whether it is kept. */
template <int N>
DEVICE unsigned dropout_mask(const Dropout &dropout, unsigned sample, unsigned first) {
    const Noise noise = *dropout.noise;
    unsigned kept = 0;
    Philox bits = {};
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (i % 4 == 0)
            bits = curand_block(noise.seed, (first + i) / 4, noise.first_sample + sample,
                                dropout.stream, noise.step);
        const uint32_t word = word_of(bits, N == 1 ? first % 4 : i % 4);
        kept |= unsigned(dropout_keeps(dropout.rate, word)) << i;
    }
    return kept;
}
