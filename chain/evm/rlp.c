#include "chain/evm/rlp.h"

enum { STRING_BASE = 0x80, LIST_BASE = 0xc0, SHORT_MAX_BYTES = 55, HEADER_MAX_BYTES = 9 };

static size_t leading_zeros(Word word) {
    size_t zeros = 0;
    while (zeros < WORD_BYTES && word.bytes[zeros] == 0) zeros++;
    return zeros;
}

/* Returns the header's size. */
static size_t write_header(uint8_t header[HEADER_MAX_BYTES], int base, size_t payload_bytes) {
    if (payload_bytes <= SHORT_MAX_BYTES) {
        header[0] = (uint8_t)(base + payload_bytes);
        return 1;
    }
    const Word length = word_from_u64(payload_bytes);
    const size_t length_bytes = WORD_BYTES - leading_zeros(length);
    header[0] = (uint8_t)(base + SHORT_MAX_BYTES + length_bytes);
    memcpy(header + 1, length.bytes + WORD_BYTES - length_bytes, length_bytes);
    return 1 + length_bytes;
}

void rlp_put_bytes(Buffer *out, const void *bytes, size_t size) {
    uint8_t header[HEADER_MAX_BYTES];
    const bool stands_alone = size == 1 && *(const uint8_t *)bytes < STRING_BASE;
    if (!stands_alone) buffer_append(out, header, write_header(header, STRING_BASE, size));
    buffer_append(out, bytes, size);
}

void rlp_put_number(Buffer *out, Word number) {
    const size_t zeros = leading_zeros(number);
    rlp_put_bytes(out, number.bytes + zeros, WORD_BYTES - zeros);
}

void rlp_close_list(Buffer *out, size_t start) {
    uint8_t header[HEADER_MAX_BYTES];
    const size_t payload_bytes = out->size - start;
    const size_t header_bytes = write_header(header, LIST_BASE, payload_bytes);
    if (!buffer_extend(out, header_bytes)) return;
    memmove(out->data + start + header_bytes, out->data + start, payload_bytes);
    memcpy(out->data + start, header, header_bytes);
}
