#include "train/tensorboard.h"

#include <string.h>

#include "base/bytes.h"

/* Protocol Buffers' wire types, and the field numbers of TensorBoard's messages. */
enum { WIRE_VARINT = 0, WIRE_DOUBLE = 1, WIRE_BYTES = 2, WIRE_FLOAT = 5 };
enum {
    EVENT_TIME = 1,
    EVENT_STEP = 2,
    EVENT_VERSION = 3,
    EVENT_SUMMARY = 5,
    EVENT_SESSION_LOG = 7
};
enum { SUMMARY_VALUE = 1, VALUE_TAG = 1, VALUE_SIMPLE = 2, LOG_STATUS = 1, STATUS_START = 1 };

/* Bit by bit: a record is a few dozen bytes. */
uint32_t crc32c(const void *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)bytes)[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78u : 0);
    }
    return ~crc;
}

static void put_varint(Buffer *b, uint64_t value) {
    for (; value >= 0x80; value >>= 7) buffer_putc(b, (char)(value | 0x80));
    buffer_putc(b, (char)value);
}

static void put_key(Buffer *b, int field, int wire) { put_varint(b, (uint64_t)field << 3 | wire); }

static void put_bytes(Buffer *b, int field, const void *bytes, size_t size) {
    put_key(b, field, WIRE_BYTES);
    put_varint(b, size);
    buffer_append(b, bytes, size);
}

/* Frees the inner message. */
static void put_message(Buffer *b, int field, Buffer *message) {
    put_bytes(b, field, buffer_text(message), message->size);
    b->failed |= message->failed;
    buffer_free(message);
}

static void put_checked(Buffer *out, const void *bytes, size_t size) {
    const uint32_t crc = crc32c(bytes, size);
    uint8_t masked[4];
    store_u32(masked, (crc >> 15 | crc << 17) + 0xA282EAD8u);
    buffer_append(out, bytes, size);
    buffer_append(out, masked, sizeof masked);
}

/* An event with one more field, whose contents it frees. */
static void put_event(Buffer *out, double wall_time_s, int64_t step, int field, Buffer *contents) {
    Buffer event = {0};
    put_key(&event, EVENT_TIME, WIRE_DOUBLE);
    buffer_append(&event, &wall_time_s, sizeof wall_time_s);
    put_key(&event, EVENT_STEP, WIRE_VARINT);
    put_varint(&event, (uint64_t)step);
    put_message(&event, field, contents);

    uint8_t length[8];
    store_u64(length, event.size);
    put_checked(out, length, sizeof length);
    put_checked(out, buffer_text(&event), event.size);
    out->failed |= event.failed;
    buffer_free(&event);
}

void tensorboard_begin(Buffer *out, double wall_time_s, int64_t first_step) {
    Buffer version = {0}, log = {0};
    buffer_puts(&version, "brain.Event:2");
    put_event(out, wall_time_s, 0, EVENT_VERSION, &version);
    put_key(&log, LOG_STATUS, WIRE_VARINT);
    put_varint(&log, STATUS_START);
    put_event(out, wall_time_s, first_step, EVENT_SESSION_LOG, &log);
}

void tensorboard_scalar(Buffer *out, double wall_time_s, int64_t step, const char *tag,
                        float value) {
    Buffer scalar = {0}, summary = {0};
    put_bytes(&scalar, VALUE_TAG, tag, strlen(tag));
    put_key(&scalar, VALUE_SIMPLE, WIRE_FLOAT);
    buffer_append(&scalar, &value, sizeof value);
    put_message(&summary, SUMMARY_VALUE, &scalar);
    put_event(out, wall_time_s, step, EVENT_SUMMARY, &summary);
}
