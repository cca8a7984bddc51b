/* protobuf.h: writes Protocol Buffers' wire format, for ONNX files and TensorBoard's events. Their
 * few messages are not worth a dependency. Each call appends one field. */
#pragma once
#include <stdint.h>

#include "base/buffer.h"

void protobuf_int(Buffer *out, int field, int64_t value);
void protobuf_float(Buffer *out, int field, float value);
void protobuf_double(Buffer *out, int field, double value);
void protobuf_bytes(Buffer *out, int field, const void *bytes, size_t size);
void protobuf_text(Buffer *out, int field, const char *text);
/* Frees the message. If that had failed, so has out. */
void protobuf_message(Buffer *out, int field, Buffer *message);
