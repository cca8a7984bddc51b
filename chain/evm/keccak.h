/* keccak.h: Ethereum's Keccak-256, which differs from SHA3-256 in its padding. */
#pragma once
#include <nettle/sha3.h>

#include "chain/evm/word.h"

/* Start from `Keccak k = {0}`. */
typedef struct {
    struct sha3_state state;
    size_t filled;
} Keccak;

void keccak_add(Keccak *k, const void *bytes, size_t size);
static inline void keccak_add_word(Keccak *k, Word word) { keccak_add(k, word.bytes, WORD_BYTES); }
static inline void keccak_add_u64(Keccak *k, uint64_t n) { keccak_add_word(k, word_from_u64(n)); }
/* Wipes the state, which may have taken in secrets. */
Word keccak_finish(Keccak *k);

Word keccak256(const void *bytes, size_t size);
