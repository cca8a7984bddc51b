#include "chain/evm/abi.h"

#include "chain/evm/keccak.h"

static bool is_dynamic(const AbiValue *v) { return v->kind == ABI_BYTES || v->kind == ABI_ARRAY; }
static void put_word(Buffer *out, Word word) { buffer_append(out, word.bytes, WORD_BYTES); }

static void put_tail(Buffer *out, const AbiValue *v) {
    static const Word padding;
    put_word(out, word_from_u64(v->kind == ABI_ARRAY ? v->size / WORD_BYTES : v->size));
    if (v->size > 0) buffer_append(out, v->data, v->size);
    buffer_append(out, padding.bytes, ROUND_UP(v->size, WORD_BYTES) - v->size);
}

void abi_put_arguments(Buffer *out, AbiArguments arguments) {
    const AbiValue *values = arguments.values;
    size_t tail_at = 0;
    for (size_t i = 0; i < arguments.count; i++)
        tail_at += values[i].kind == ABI_FIXED ? values[i].size : WORD_BYTES;
    for (size_t i = 0; i < arguments.count; i++) {
        if (values[i].kind == ABI_WORD) put_word(out, values[i].word);
        if (values[i].kind == ABI_FIXED) buffer_append(out, values[i].data, values[i].size);
        if (!is_dynamic(&values[i])) continue;
        put_word(out, word_from_u64(tail_at));
        tail_at += WORD_BYTES + ROUND_UP(values[i].size, WORD_BYTES);
    }
    for (size_t i = 0; i < arguments.count; i++)
        if (is_dynamic(&values[i])) put_tail(out, &values[i]);
}

void abi_put_call(Buffer *out, const char *signature, AbiArguments arguments) {
    buffer_append(out, keccak256(signature, strlen(signature)).bytes, ABI_SELECTOR_BYTES);
    abi_put_arguments(out, arguments);
}

void abi_read_fixed(AbiReader *r, void *words, size_t size) {
    r->failed = r->failed || r->size - r->at < size;
    memset(words, 0, size);
    if (r->failed) return;
    memcpy(words, r->bytes + r->at, size);
    r->at += size;
}

Word abi_read_word(AbiReader *r) {
    Word word;
    abi_read_fixed(r, &word, sizeof word);
    return word;
}

uint64_t abi_read_u64(AbiReader *r, uint64_t max) {
    uint64_t value;
    if (word_to_u64(abi_read_word(r), &value) && value <= max) return value;
    r->failed = true;
    return 0;
}

Address abi_read_address(AbiReader *r) {
    Address address;
    if (word_to_address(abi_read_word(r), &address)) return address;
    r->failed = true;
    return (Address){0};
}

AbiReader abi_read_array(AbiReader *r, size_t max_count, size_t *count) {
    AbiReader items = *r;
    items.at = abi_read_u64(r, r->size);
    *count = abi_read_u64(&items, max_count);
    if (r->failed || items.failed || *count > (items.size - items.at) / WORD_BYTES) {
        r->failed = items.failed = true;
        *count = 0;
    }
    return items;
}
