/* abi.h: Solidity's encoding of calls, results and events. */
#pragma once
#include "chain/evm/word.h"

enum { ABI_SELECTOR_BYTES = 4 };

/* One argument. A struct or an array of fixed size is its words, in order. */
typedef struct {
    enum { ABI_WORD, ABI_FIXED, ABI_BYTES, ABI_ARRAY } kind;
    Word word;
    const void *data;
    size_t size; /* In bytes. */
} AbiValue;

static inline AbiValue abi_word(Word word) { return (AbiValue){ABI_WORD, word}; }
static inline AbiValue abi_u64(uint64_t value) { return abi_word(word_from_u64(value)); }
static inline AbiValue abi_address(Address a) { return abi_word(word_from_address(a)); }
static inline AbiValue abi_fixed(const void *words, size_t size) {
    return (AbiValue){ABI_FIXED, .data = words, .size = size};
}
static inline AbiValue abi_bytes(const void *bytes, size_t size) {
    return (AbiValue){ABI_BYTES, .data = bytes, .size = size};
}
static inline AbiValue abi_array(const Word *words, size_t count) {
    return (AbiValue){ABI_ARRAY, .data = words, .size = count * WORD_BYTES};
}

typedef struct {
    const AbiValue *values;
    size_t count;
} AbiArguments;

#define ABI_ARGUMENTS(...)                           \
    ((AbiArguments){(const AbiValue[]){__VA_ARGS__}, \
                    sizeof((const AbiValue[]){__VA_ARGS__}) / sizeof(AbiValue)})
#define ABI_NO_ARGUMENTS ((AbiArguments){0})

/* Both append. A signature is as Solidity hashes it: "baz(uint32,bool)". */
void abi_put_arguments(Buffer *out, AbiArguments arguments);
void abi_put_call(Buffer *out, const char *signature, AbiArguments arguments);

/* Reads values in turn. A read past the end or out of range gives zero and sets `failed`, so a
 * caller reads freely and checks once. */
typedef struct {
    const uint8_t *bytes;
    size_t size, at;
    bool failed;
} AbiReader;

static inline AbiReader abi_reader(const Buffer *data) {
    return (AbiReader){(const uint8_t *)buffer_text(data), data->size};
}
Word abi_read_word(AbiReader *r);
uint64_t abi_read_u64(AbiReader *r, uint64_t max);
Address abi_read_address(AbiReader *r);
void abi_read_fixed(AbiReader *r, void *words, size_t size);
/* Follows an offset to an array of at most max_count words, and returns a reader of them. */
AbiReader abi_read_array(AbiReader *r, size_t max_count, size_t *count);
