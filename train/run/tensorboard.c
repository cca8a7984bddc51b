#include "train/run/tensorboard.h"

#include "base/bytes.h"
#include "model/protobuf.h"

/* The field numbers of TensorBoard's messages. */
enum {
    EVENT_TIME = 1,
    EVENT_STEP = 2,
    EVENT_VERSION = 3,
    EVENT_SUMMARY = 5,
    EVENT_SESSION_LOG = 7
};
enum { SUMMARY_VALUE = 1, VALUE_TAG = 1, VALUE_SIMPLE = 2, LOG_STATUS = 1, STATUS_START = 1 };

/* Bit by bit: a record is a few dozen bytes. */
static uint32_t crc32c(const void *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)bytes)[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78u : 0);
    }
    return ~crc;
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
    protobuf_double(&event, EVENT_TIME, wall_time_s);
    protobuf_int(&event, EVENT_STEP, step);
    protobuf_message(&event, field, contents);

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
    protobuf_int(&log, LOG_STATUS, STATUS_START);
    put_event(out, wall_time_s, first_step, EVENT_SESSION_LOG, &log);
}

void tensorboard_scalar(Buffer *out, double wall_time_s, int64_t step, const char *tag,
                        float value) {
    Buffer scalar = {0}, summary = {0};
    protobuf_text(&scalar, VALUE_TAG, tag);
    protobuf_float(&scalar, VALUE_SIMPLE, value);
    protobuf_message(&summary, SUMMARY_VALUE, &scalar);
    put_event(out, wall_time_s, step, EVENT_SUMMARY, &summary);
}
