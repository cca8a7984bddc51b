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

void protobuf_fixed32(Buffer *out, int field, uint32_t value) {
    put_key(out, field, WIRE_FIXED32);
    buffer_append(out, &value, sizeof value);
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

/* These take from the front of *rest, and are false if it ends too soon. */
static bool take_varint(ProtobufValue *rest, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && rest->size > 0; shift += 7) {
        const uint8_t byte = *rest->bytes++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

static bool take_value(ProtobufValue *rest, int wire, ProtobufValue *value) {
    *value = (ProtobufValue){.found = true};
    if (wire == WIRE_VARINT) return take_varint(rest, &value->number);
    uint64_t size = wire == WIRE_FIXED32 ? 4 : wire == WIRE_FIXED64 ? 8 : UINT64_MAX;
    if ((wire == WIRE_BYTES && !take_varint(rest, &size)) || size > rest->size) return false;
    if (wire == WIRE_BYTES)
        value->bytes = rest->bytes, value->size = size;
    else
        memcpy(&value->number, rest->bytes, size);
    rest->bytes += size;
    rest->size -= size;
    return true;
}

ProtobufValue protobuf_find(ProtobufValue message, int field, size_t index, bool *damaged) {
    while (message.size > 0) {
        uint64_t key;
        ProtobufValue value;
        if (!take_varint(&message, &key) || !take_value(&message, (int)(key & 7), &value)) {
            *damaged = true;
            break;
        }
        if (key >> 3 == (uint64_t)field && index-- == 0) return value;
    }
    return (ProtobufValue){0};
}

float protobuf_as_float(ProtobufValue value) {
    float real;
    memcpy(&real, &value.number, sizeof real);
    return real;
}
