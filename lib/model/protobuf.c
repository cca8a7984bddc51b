#include "model/protobuf.h"

#include <string.h>

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

static void put_varint(Buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) buffer_putc(out, (char)(value | 0x80));
    buffer_putc(out, (char)value);
}

static void put_key(Buffer *out, int field, int wire) {
    put_varint(out, (uint64_t)(field << 3 | wire));
}

void protobuf_int(Buffer *out, int field, int64_t value) {
    put_key(out, field, WIRE_VARINT);
    put_varint(out, (uint64_t)value);
}

void protobuf_float(Buffer *out, int field, float value) {
    put_key(out, field, WIRE_FIXED32);
    buffer_append(out, &value, sizeof value);
}

void protobuf_double(Buffer *out, int field, double value) {
    put_key(out, field, WIRE_FIXED64);
    buffer_append(out, &value, sizeof value);
}

void protobuf_bytes(Buffer *out, int field, const void *bytes, size_t size) {
    put_key(out, field, WIRE_BYTES);
    put_varint(out, size);
    buffer_append(out, bytes, size);
}

void protobuf_text(Buffer *out, int field, const char *text) {
    protobuf_bytes(out, field, text, strlen(text));
}

void protobuf_message(Buffer *out, int field, Buffer *message) {
    protobuf_bytes(out, field, buffer_text(message), message->size);
    out->failed |= message->failed;
    buffer_free(message);
}
