#include "chain/evm/word.h"

#include <ctype.h>
#include <sodium.h>
#include <stdio.h>

#include "chain/evm/keccak.h"

enum { WORD_DIGITS = 2 * WORD_BYTES, ADDRESS_DIGITS = 2 * ADDRESS_BYTES };

Word word_from_u64(uint64_t value) {
    Word word = {0};
    for (int i = 0; i < 8; i++) word.bytes[WORD_BYTES - 1 - i] = (uint8_t)(value >> 8 * i);
    return word;
}

Word word_from_address(Address address) {
    Word word = {0};
    memcpy(word.bytes + WORD_BYTES - ADDRESS_BYTES, address.bytes, ADDRESS_BYTES);
    return word;
}

bool word_to_u64(Word word, uint64_t *out) {
    *out = 0;
    for (int i = WORD_BYTES - 8; i < WORD_BYTES; i++) *out = *out << 8 | word.bytes[i];
    return sodium_is_zero(word.bytes, WORD_BYTES - 8);
}

Address address_from_hash(Word hash) {
    Address address;
    memcpy(address.bytes, hash.bytes + WORD_BYTES - ADDRESS_BYTES, ADDRESS_BYTES);
    return address;
}

bool word_to_address(Word word, Address *out) {
    *out = address_from_hash(word);
    return sodium_is_zero(word.bytes, WORD_BYTES - ADDRESS_BYTES);
}

bool word_add_multiple(Word *sum, Word word, uint64_t factor) {
    __uint128_t carry = 0;
    for (int i = WORD_BYTES - 1; i >= 0; i--, carry >>= 8) {
        carry += (__uint128_t)word.bytes[i] * factor + sum->bytes[i];
        sum->bytes[i] = (uint8_t)carry;
    }
    return carry == 0;
}

int address_find(const Address *list, size_t count, Address wanted) {
    for (size_t i = 0; i < count; i++)
        if (address_equal(list[i], wanted)) return (int)i;
    return -1;
}

static bool has_hex_prefix(const char *text) { return text && text[0] == '0' && text[1] == 'x'; }

void hex_append(Buffer *out, const void *bytes, size_t size) {
    buffer_puts(out, "0x");
    char *digits = buffer_extend(out, 2 * size);
    if (digits) sodium_bin2hex(digits, 2 * size + 1, bytes, size);
}

bool hex_parse_exact(const char *text, void *bytes, size_t size) {
    if (!has_hex_prefix(text) || strlen(text + 2) != 2 * size) return false;
    return sodium_hex2bin(bytes, size, text + 2, 2 * size, NULL, NULL, NULL) == 0;
}

bool hex_parse(const char *text, Buffer *out) {
    buffer_truncate(out, 0);
    if (!has_hex_prefix(text)) return false;
    const size_t size = strlen(text + 2) / 2;
    void *bytes = buffer_extend(out, size);
    return bytes && hex_parse_exact(text, bytes, size);
}

WordText word_hex(Word word) {
    WordText out = {"0x"};
    sodium_bin2hex(out.text + 2, WORD_DIGITS + 1, word.bytes, WORD_BYTES);
    return out;
}

WordText word_quantity(Word word) {
    WordText out = word_hex(word);
    const size_t zeros = MIN(strspn(out.text + 2, "0"), WORD_DIGITS - 1);
    memmove(out.text + 2, out.text + 2 + zeros, WORD_DIGITS - zeros + 1);
    return out;
}

bool word_parse_quantity(const char *text, Word *out) {
    if (!has_hex_prefix(text)) return false;
    const size_t digits = strlen(text + 2);
    if (digits == 0 || digits > WORD_DIGITS) return false;
    WordText padded = word_hex((Word){0});
    memcpy(padded.text + 2 + WORD_DIGITS - digits, text + 2, digits + 1);
    return hex_parse_exact(padded.text, out->bytes, WORD_BYTES);
}

static int take_last_digit(Word *word) {
    int rest = 0;
    for (int i = 0; i < WORD_BYTES; i++) {
        rest = rest * 256 + word->bytes[i];
        word->bytes[i] = (uint8_t)(rest / 10);
        rest %= 10;
    }
    return rest;
}

WordText word_decimal(Word word, int decimals) {
    WordText out = {0};
    char *const end = out.text + sizeof out.text - 1, *at = end;
    for (int place = 0; place <= decimals || !word_is_zero(word); place++) {
        const int digit = take_last_digit(&word);
        if (place == decimals && at != end) *--at = '.';
        if (place >= decimals || digit != 0 || at != end) *--at = (char)('0' + digit);
    }
    memmove(out.text, at, (size_t)(end - at) + 1);
    return out;
}

static bool push_digit(Word *word, char digit) {
    const Word before = *word;
    *word = word_from_u64((uint64_t)(digit - '0'));
    return isdigit((unsigned char)digit) && word_add_multiple(word, before, 10);
}

bool word_parse_decimal(const char *text, int decimals, Word *out) {
    *out = (Word){0};
    if (!text || !strpbrk(text, "0123456789")) return false;
    for (; *text && *text != '.'; text++)
        if (!push_digit(out, *text)) return false;
    text += *text == '.';
    for (int place = 0; place < decimals; place++)
        if (!push_digit(out, *text ? *text++ : '0')) return false;
    return *text == '\0';
}

WordText address_text(Address address) {
    WordText out = {"0x"};
    char *digits = sodium_bin2hex(out.text + 2, ADDRESS_DIGITS + 1, address.bytes, ADDRESS_BYTES);
    const Word hash = keccak256(digits, ADDRESS_DIGITS);
    for (int i = 0; i < ADDRESS_DIGITS; i++)
        if (hash.bytes[i / 2] & (i % 2 ? 0x08 : 0x80)) digits[i] = (char)toupper(digits[i]);
    return out;
}

Status address_parse(const char *text, Address *out, Error *err) {
    if (!hex_parse_exact(text, out->bytes, ADDRESS_BYTES))
        return error_set(err, ERR_FORMAT, "'%.50s' is not an address: 0x and 40 hexadecimal digits",
                         text ? text : "");
    const bool has_checksum = strpbrk(text, "abcdef") && strpbrk(text, "ABCDEF");
    if (has_checksum && strcmp(text, address_text(*out).text) != 0)
        return error_set(err, ERR_FORMAT, "%s fails its checksum; look for a slip", text);
    return OK;
}
