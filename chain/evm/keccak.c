#include "chain/evm/keccak.h"

#include <sodium.h>

enum { RATE_BYTES = 136 };

/* Lanes are little-endian, like every machine that the project builds on. */
static uint8_t *state_bytes(Keccak *k) { return (uint8_t *)k->state.a; }

void keccak_add(Keccak *k, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        state_bytes(k)[k->filled++] ^= ((const uint8_t *)bytes)[i];
        if (k->filled < RATE_BYTES) continue;
        sha3_permute(&k->state);
        k->filled = 0;
    }
}

Word keccak_finish(Keccak *k) {
    state_bytes(k)[k->filled] ^= 0x01;
    state_bytes(k)[RATE_BYTES - 1] ^= 0x80;
    sha3_permute(&k->state);
    Word hash;
    memcpy(hash.bytes, state_bytes(k), WORD_BYTES);
    sodium_memzero(k, sizeof *k);
    return hash;
}

Word keccak256(const void *bytes, size_t size) {
    Keccak k = {0};
    keccak_add(&k, bytes, size);
    return keccak_finish(&k);
}
