/* word.h: the EVM's 256-bit words and its addresses, and both as text. */
#pragma once
#include <stdint.h>
#include <string.h>

#include "base/buffer.h"

enum { WORD_BYTES = 32, ADDRESS_BYTES = 20, ETHER_DECIMALS = 18, GWEI_DECIMALS = 9 };

typedef struct {
    uint8_t bytes[WORD_BYTES]; /* Big-endian. */
} Word;

typedef struct {
    uint8_t bytes[ADDRESS_BYTES];
} Address;

/* Holds any word or address in any of the forms below. */
typedef struct {
    char text[96];
} WordText;

Word word_from_u64(uint64_t value);
Word word_from_address(Address address);
Address address_from_hash(Word hash); /* Its last 20 bytes. */
/* These two are false if the word is too large. */
MUST_CHECK bool word_to_u64(Word word, uint64_t *out);
MUST_CHECK bool word_to_address(Word word, Address *out);
/* *sum += word * factor. False on overflow. */
MUST_CHECK bool word_add_multiple(Word *sum, Word word, uint64_t factor);

/* Comparisons take variable time, so they are not for secrets. */
static inline int word_compare(Word a, Word b) { return memcmp(a.bytes, b.bytes, WORD_BYTES); }
static inline bool word_equal(Word a, Word b) { return word_compare(a, b) == 0; }
static inline bool word_is_zero(Word word) { return word_equal(word, (Word){0}); }
static inline bool address_equal(Address a, Address b) {
    return memcmp(a.bytes, b.bytes, ADDRESS_BYTES) == 0;
}
static inline bool address_is_zero(Address a) { return address_equal(a, (Address){0}); }
int address_find(const Address *list, size_t count, Address wanted); /* Its place, or -1. */

/* Bytes are "0x" and two digits each. The parsers take a NULL text, and refuse it. */
void hex_append(Buffer *out, const void *bytes, size_t size);
MUST_CHECK bool hex_parse(const char *text, Buffer *out); /* Replaces out's contents. */
MUST_CHECK bool hex_parse_exact(const char *text, void *bytes, size_t size);
WordText word_hex(Word word);

/* JSON-RPC's numbers: hexadecimal without leading zeros. */
WordText word_quantity(Word word);
MUST_CHECK bool word_parse_quantity(const char *text, Word *out);

/* Exact decimal amounts: with ETHER_DECIMALS, "0.5" is 5 * 10^17 wei. */
WordText word_decimal(Word word, int decimals);
MUST_CHECK bool word_parse_decimal(const char *text, int decimals, Word *out);

/* With EIP-55's checksum in the case of its letters. */
WordText address_text(Address address);
/* Checks the checksum, if the letters are of both cases. */
MUST_CHECK Status address_parse(const char *text, Address *out, Error *err);
