/* curand_kernel.h: cuRAND's device interface to Philox4x32-10. test_curand.cpp checks it against
 * the real library. */
#pragma once
#include "device_functions.h"

struct curandStatePhilox4_32_10_t {
    unsigned long long seed, subsequence, offset; /* The offset counts 32-bit words. */
};

inline void curand_init(unsigned long long seed, unsigned long long subsequence,
                        unsigned long long offset, curandStatePhilox4_32_10_t *state) {
    *state = {seed, subsequence, offset};
}

namespace emulator {
inline uint4 philox_block(const curandStatePhilox4_32_10_t &state, unsigned long long block) {
    uint4 c = {unsigned(block), unsigned(block >> 32), unsigned(state.subsequence),
               unsigned(state.subsequence >> 32)};
    unsigned key_low = unsigned(state.seed), key_high = unsigned(state.seed >> 32);
    for (int round = 0; round < 10; round++, key_low += 0x9E3779B9u, key_high += 0xBB67AE85u) {
        const uint64_t first = uint64_t{0xD2511F53u} * c.x, second = uint64_t{0xCD9E8D57u} * c.z;
        c = {unsigned(second >> 32) ^ c.y ^ key_low, unsigned(second),
             unsigned(first >> 32) ^ c.w ^ key_high, unsigned(first)};
    }
    return c;
}
} // namespace emulator

/* The next four words, which straddle two blocks where the offset is no multiple of four. */
inline uint4 curand4(curandStatePhilox4_32_10_t *state) {
    const unsigned long long block = state->offset / 4, skipped = state->offset % 4;
    state->offset += 4;
    const uint4 a = emulator::philox_block(*state, block);
    if (skipped == 0) return a;
    const uint4 b = emulator::philox_block(*state, block + 1);
    const unsigned words[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z};
    return {words[skipped], words[skipped + 1], words[skipped + 2], words[skipped + 3]};
}
