/* safetensors.h: Hugging Face's tensor file: eight bytes of header length, a JSON header that gives
 * each tensor's type, shape and byte range, and then the little-endian data. */
#pragma once
#include <jansson.h>

#include "model/weights.h"

typedef struct {
    const char *name;
    size_t bytes;
    float (*read)(const uint8_t *bytes);
} NumberType;

/* "F32", "F16", "BF16" or "F64"; NULL for another name. */
const NumberType *safetensors_float_type(const char *name);

/* Has the tensor of that name written as I16 in fixed point. Its values must be exact in that form.
 */
void safetensors_mark_fixed(json_t *metadata, const char *name, int fraction_bits);

/* Appends the floating- and fixed-point tensors of at most four axes to out, as fp32, and skips the
 * others. *metadata is the header's object of strings, or NULL; the caller releases it even on
 * failure. */
MUST_CHECK Status safetensors_parse(const void *bytes, size_t size, Weights *out, json_t **metadata,
                                    Error *err);
/* Takes over the caller's reference to metadata. */
MUST_CHECK Status safetensors_write(const char *path, const Weights *weights, json_t *metadata,
                                    Error *err);
