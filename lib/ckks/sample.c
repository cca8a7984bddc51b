#include "ckks/sample.h"

#include <sodium.h>

#include "base/bytes.h"

enum { CHUNK_WORDS = 1024 };

/* The system's generator gives a key and ChaCha20 stretches it, which saves system calls. */
static void fill_secret_words(int64_t *words, size_t count) {
    uint8_t key[randombytes_SEEDBYTES];
    randombytes_buf(key, sizeof key);
    randombytes_buf_deterministic(words, count * sizeof *words, key);
    sodium_memzero(key, sizeof key);
}

void ckks_sample_ternary(int64_t *values, size_t count) {
    fill_secret_words(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (int64_t)(((Wide)(uint64_t)values[i] * 3) >> 64) - 1;
}

/* Without the processor's instruction, the compiler's bit count may index a table. */
static int64_t count_bits(uint32_t x) {
    x -= (x >> 1) & 0x55555555;
    x = (x & 0x33333333) + ((x >> 2) & 0x33333333);
    return (((x + (x >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24;
}

void ckks_sample_error(int64_t *values, size_t count) {
    const uint32_t flips = (1u << 21) - 1;
    fill_secret_words(values, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = (uint64_t)values[i];
        values[i] = count_bits((uint32_t)word & flips) - count_bits((uint32_t)(word >> 32) & flips);
    }
}

void ckks_sample_seed(uint8_t seed[CKKS_SEED_BYTES]) { randombytes_buf(seed, CKKS_SEED_BYTES); }

void ckks_expand_seed(const uint8_t seed[CKKS_SEED_BYTES], uint32_t stream, const Modulus *modulus,
                      uint64_t *residues, size_t count) {
    uint8_t nonce[crypto_stream_chacha20_NONCEBYTES];
    uint64_t words[CHUNK_WORDS];
    store_u32(nonce, stream);
    for (uint32_t chunk = 0; count > 0; chunk++) {
        store_u32(nonce + 4, chunk);
        crypto_stream_chacha20((uint8_t *)words, sizeof words, nonce, seed);
        for (size_t i = 0; i < CHUNK_WORDS && count > 0; i++) {
            const uint64_t candidate = words[i] >> (64 - modulus->bits);
            if (candidate < modulus->p) *residues++ = candidate, count--;
        }
    }
}
