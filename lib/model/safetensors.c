#include "model/safetensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 16 << 20 };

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

typedef struct {
    const char *name;
    size_t bytes;
    float (*read)(const uint8_t *bytes);
} FloatType;

static const FloatType *find_float_type(const char *name) {
    static const FloatType types[] = {
        {"F32", 4, read_f32}, {"F16", 2, read_f16}, {"BF16", 2, read_bf16}, {"F64", 8, read_f64}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].name, name) == 0) return &types[i];
    return NULL;
}

typedef struct {
    const uint8_t *bytes;
    size_t size;
    size_t claimed; /* By the tensors so far. Bounds our memory even if their ranges overlap. */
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

    const FloatType *type = find_float_type(type_name);
    if (!type || json_array_size(shape) > WEIGHT_MAX_RANK) return OK;
    int64_t dims[WEIGHT_MAX_RANK] = {0};
    if (!read_dims(shape, type->bytes, bytes, dims))
        return error_set(err, ERR_FORMAT, "damaged: the shape of '%s' does not match its %zu bytes",
                         name, bytes);
    float *values = NULL;
    TRY(weights_add(out, name, (int)json_array_size(shape), dims, &values, err));
    for (size_t at = 0; at < bytes; at += type->bytes)
        *values++ = type->read(data->bytes + begin + at);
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
    const Data data = {file + LENGTH_BYTES + length, size - LENGTH_BYTES - length, 0};
    const Status status = read_tensors(header, data, out, err);
    json_decref(header);
    return status;
}

static json_t *describe(const Weight *weight, size_t offset) {
    const size_t end = offset + weight->count * sizeof(float);
    json_t *shape = json_array();
    for (int i = 0; i < weight->rank; i++)
        if (json_array_append_new(shape, json_integer(weight->dims[i])) != 0) {
            json_decref(shape);
            return NULL;
        }
    return json_pack("{s:s, s:o, s:[II]}", "dtype", "F32", "shape", shape, "data_offsets",
                     (json_int_t)offset, (json_int_t)end);
}

/* NULL if memory ran out. */
static char *header_text(const Weights *weights, json_t *metadata) {
    json_t *header = json_pack("{s:o}", "__metadata__", metadata);
    bool whole = header != NULL;
    for (size_t i = 0, offset = 0; whole && i < weights->count; i++) {
        const Weight *weight = &weights->items[i];
        whole = json_object_set_new(header, weight->name, describe(weight, offset)) == 0;
        offset += weight->count * sizeof(float);
    }
    char *text = whole ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

Status safetensors_write(const char *path, const Weights *weights, json_t *metadata, Error *err) {
    char *header = header_text(weights, metadata);
    if (!header) return error_no_memory(err);
    AtomicFile file;
    Status status = atomic_file_open(&file, path, err);
    if (status == OK) {
        /* Padded with spaces, so that readers which map the file get aligned data. */
        const uint64_t length = ROUND_UP(strlen(header), LENGTH_BYTES);
        fwrite(&length, LENGTH_BYTES, 1, file.stream);
        fprintf(file.stream, "%-*s", (int)length, header);
        for (size_t i = 0; i < weights->count; i++)
            fwrite(weights->items[i].values, sizeof(float), weights->items[i].count, file.stream);
        status = atomic_file_commit(&file, err);
    }
    free(header);
    return status;
}
