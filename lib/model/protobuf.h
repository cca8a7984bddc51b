/* protobuf.h: Protocol Buffers' wire format, for ONNX files, lc0's nets and TensorBoard's events.
 * Their few messages are not worth a dependency. */
#pragma once
#include <stdint.h>

#include "base/buffer.h"

/* ---- Writing: each call appends one field ---- */

void protobuf_int(Buffer *out, int field, int64_t value);
void protobuf_fixed32(Buffer *out, int field, uint32_t value);
void protobuf_float(Buffer *out, int field, float value);
void protobuf_double(Buffer *out, int field, double value);
void protobuf_bytes(Buffer *out, int field, const void *bytes, size_t size);
void protobuf_text(Buffer *out, int field, const char *text);
/* Frees the message. If that had failed, so has out. */
void protobuf_message(Buffer *out, int field, Buffer *message);

/* ---- Reading ---- */

/* A field, or a whole message. One that is absent is all zeros, and reads as an empty message. */
typedef struct {
    bool found;
    uint64_t number;      /* A varint, or the bits of a fixed-size value. */
    const uint8_t *bytes; /* Of text, bytes or a message. */
    size_t size;
} ProtobufValue;

/* The occurrence of a field with that index, from 0. Malformed bytes give an absent value, and set
 * *damaged, which is otherwise left alone. */
ProtobufValue protobuf_find(ProtobufValue message, int field, size_t index, bool *damaged);
float protobuf_as_float(ProtobufValue value);
