#include "model/safetensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/parse.h"

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 16 << 20, MAX_FRACTION_BITS = 64 };

#define FRACTION_BITS_PREFIX "fraction_bits:"

typedef struct {
    char text[sizeof FRACTION_BITS_PREFIX + WEIGHT_MAX_NAME];
} MetadataKey;

static MetadataKey fraction_bits_key(const char *name) {
    MetadataKey key;
    snprintf(key.text, sizeof key.text, FRACTION_BITS_PREFIX "%s", name);
    return key;
}

void safetensors_mark_fixed(json_t *metadata, const char *name, int fraction_bits) {
    json_object_set_new(metadata, fraction_bits_key(name).text, json_sprintf("%d", fraction_bits));
}

/* -1 unless the metadata makes this a tensor in fixed point. */
static int fraction_bits_of(const json_t *metadata, const char *name) {
    const char *text = json_string_value(json_object_get(metadata, fraction_bits_key(name).text));
    int64_t bits;
    return text && parse_i64(text, &bits) && bits >= 0 && bits <= MAX_FRACTION_BITS ? (int)bits
                                                                                    : -1;
}

static float read_i16(const uint8_t *bytes) { return (int16_t)(bytes[0] | bytes[1] << 8); }

static float read_f32(const uint8_t *bytes) {
    float value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static float read_f64(const uint8_t *bytes) {
    double value;
    memcpy(&value, bytes, sizeof value);
    return (float)value;
}

static float read_bf16(const uint8_t *bytes) {
    return read_f32((const uint8_t[]){0, 0, bytes[0], bytes[1]});
}

static float read_f16(const uint8_t *bytes) {
    const int exponent = bytes[1] >> 2 & 31, fraction = (bytes[1] & 3) << 8 | bytes[0];
    const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexpf((float)fraction, -24)
                                       : ldexpf((float)(fraction + 1024), exponent - 25);
    return bytes[1] & 0x80 ? -size : size;
}

const NumberType *safetensors_float_type(const char *name) {
    static const NumberType types[] = {
        {"F32", 4, read_f32}, {"F16", 2, read_f16}, {"BF16", 2, read_bf16}, {"F64", 8, read_f64}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].name, name) == 0) return &types[i];
    return NULL;
}

static const NumberType *find_number_type(const char *name, bool is_fixed) {
    static const NumberType fixed = {"I16", 2, read_i16};
    if (!is_fixed) return safetensors_float_type(name);
    return strcmp(fixed.name, name) == 0 ? &fixed : NULL;
}

typedef struct {
    const uint8_t *bytes;
    size_t size;
    size_t claimed; /* By the tensors so far. Bounds our memory even if their ranges overlap. */
    const json_t *metadata;
} Data;

/* False unless the shape's elements take exactly that many bytes. */
static bool read_dims(const json_t *shape, size_t element_bytes, size_t bytes, int64_t *dims) {
    size_t total = element_bytes;
    for (size_t i = 0; i < json_array_size(shape); i++) {
        const json_t *dim = json_array_get(shape, i);
        dims[i] = json_integer_value(dim);
        if (!json_is_integer(dim) || __builtin_mul_overflow(total, dims[i], &total)) return false;
    }
    return total == bytes;
}

static Status read_tensor(const char *name, json_t *entry, Data *data, Weights *out, Error *err) {
    const char *type_name = NULL;
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type_name, "shape", &shape,
                    "data_offsets", &begin, &end) != 0 ||
        !json_is_array(shape) || begin < 0 || end < begin)
        return error_set(err, ERR_FORMAT, "damaged: the header's entry for '%s' makes no sense",
                         name);
    if ((uint64_t)end > data->size)
        return error_set(err, ERR_FORMAT,
                         "cut short: tensor '%s' ends at byte %lld of the data, which has %zu",
                         name, end, data->size);
    const size_t bytes = (size_t)(end - begin);
    data->claimed += bytes;
    if (data->claimed > data->size)
        return error_set(err, ERR_FORMAT, "damaged: tensor '%s' overlaps another", name);

    const int fraction_bits = fraction_bits_of(data->metadata, name);
    const float unit = ldexpf(1, -MAX(fraction_bits, 0));
    const NumberType *type = find_number_type(type_name, fraction_bits >= 0);
    if (!type || json_array_size(shape) > WEIGHT_MAX_RANK) return OK;
    int64_t dims[WEIGHT_MAX_RANK] = {0};
    if (!read_dims(shape, type->bytes, bytes, dims))
        return error_set(err, ERR_FORMAT, "damaged: the shape of '%s' does not match its %zu bytes",
                         name, bytes);
    float *values = NULL;
    TRY(weights_add(out, name, (int)json_array_size(shape), dims, &values, err));
    for (size_t at = 0; at < bytes; at += type->bytes)
        *values++ = unit * type->read(data->bytes + begin + at);
    return OK;
}

static Status read_tensors(json_t *header, Data data, Weights *out, Error *err) {
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, "__metadata__") != 0) TRY(read_tensor(name, entry, &data, out, err));
    }
    if (data.claimed == data.size) return OK;
    return error_set(err, ERR_FORMAT, "damaged: %zu bytes belong to no tensor",
                     data.size - data.claimed);
}

Status safetensors_parse(const void *bytes, size_t size, Weights *out, json_t **metadata,
                         Error *err) {
    const uint8_t *file = bytes;
    *metadata = NULL;
    uint64_t length = 0;
    if (size > LENGTH_BYTES) memcpy(&length, file, LENGTH_BYTES);
    if (length < 2 || length > MAX_HEADER_BYTES || file[LENGTH_BYTES] != '{')
        return error_set(err, ERR_FORMAT, "%s",
                         size ? "not a safetensors file" : "the file is empty");
    if (length > size - LENGTH_BYTES)
        return error_set(err, ERR_FORMAT, "cut short: the file ends inside its header");
    json_error_t problem;
    json_t *header =
        json_loadb((const char *)file + LENGTH_BYTES, length, JSON_REJECT_DUPLICATES, &problem);
    if (!header)
        return error_set(err, ERR_FORMAT, "damaged: the header is not JSON at byte %d",
                         problem.position + LENGTH_BYTES);
    *metadata = json_incref(json_object_get(header, "__metadata__"));
    const Data data = {file + LENGTH_BYTES + length, size - LENGTH_BYTES - length, 0, *metadata};
    const Status status = read_tensors(header, data, out, err);
    json_decref(header);
    return status;
}

/* Moves *offset past the tensor. */
static json_t *describe(const Weight *weight, bool is_fixed, size_t *offset) {
    const size_t begin = *offset;
    *offset += weight->count * (is_fixed ? sizeof(int16_t) : sizeof(float));
    json_t *shape = json_array();
    for (int i = 0; i < weight->rank; i++)
        if (json_array_append_new(shape, json_integer(weight->dims[i])) != 0) {
            json_decref(shape);
            return NULL;
        }
    return json_pack("{s:s, s:o, s:[II]}", "dtype", is_fixed ? "I16" : "F32", "shape", shape,
                     "data_offsets", (json_int_t)begin, (json_int_t)*offset);
}

/* NULL if memory ran out. */
static char *header_text(const Weights *weights, json_t *metadata) {
    json_t *header = json_pack("{s:O}", "__metadata__", metadata);
    bool whole = header != NULL;
    for (size_t i = 0, offset = 0; whole && i < weights->count; i++) {
        const Weight *weight = &weights->items[i];
        const bool is_fixed = fraction_bits_of(metadata, weight->name) >= 0;
        whole = json_object_set_new(header, weight->name, describe(weight, is_fixed, &offset)) == 0;
    }
    char *text = whole ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

static void write_values(const Weight *weight, int fraction_bits, FILE *stream) {
    if (fraction_bits < 0) {
        fwrite(weight->values, sizeof(float), weight->count, stream);
        return;
    }
    for (size_t i = 0; i < weight->count; i++) {
        const int16_t value = (int16_t)ldexpf(weight->values[i], fraction_bits);
        fwrite(&value, sizeof value, 1, stream);
    }
}

Status safetensors_write(const char *path, const Weights *weights, json_t *metadata, Error *err) {
    char *header = header_text(weights, metadata);
    AtomicFile file;
    Status status = header ? atomic_file_open(&file, path, err) : error_no_memory(err);
    if (header && status == OK) {
        /* Padded with spaces, so that readers which map the file get aligned data. */
        const uint64_t length = ROUND_UP(strlen(header), LENGTH_BYTES);
        fwrite(&length, LENGTH_BYTES, 1, file.stream);
        fprintf(file.stream, "%-*s", (int)length, header);
        for (size_t i = 0; i < weights->count; i++)
            write_values(&weights->items[i], fraction_bits_of(metadata, weights->items[i].name),
                         file.stream);
        status = atomic_file_commit(&file, err);
    }
    free(header);
    json_decref(metadata);
    return status;
}
