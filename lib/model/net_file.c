/* An exported net: a safetensors file with the config in its metadata (docs/net-format.md). */
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/parse.h"
#include "base/shipped.h"
#include "model/net_internal.h"
#include "model/safetensors.h"

#define FORMAT_NAME "plykiln-net"
#define MAX_FILE_BYTES (4 * GIB)

typedef struct {
    char text[17];
} Checksum;

/* Over the contents and not the bytes, so that it survives a tool that reorders the tensors. */
static Checksum checksum_of(const char *config, const Weights *weights) {
    uint64_t sum = XXH3_64bits(config, strlen(config));
    for (size_t i = 0; i < weights->count; i++) {
        const Weight *weight = &weights->items[i];
        sum += XXH3_64bits_withSeed(weight->values, weight->count * sizeof(float),
                                    XXH3_64bits(weight->name, strlen(weight->name)));
    }
    Checksum result;
    snprintf(result.text, sizeof result.text, "%016" PRIx64, sum);
    return result;
}

static Status collect_tensors(const Net *net, Weights *out, Error *err) {
    TRY(weights_from_flat(net->folded, net->weights, out, err));
    for (size_t i = 0; i < net->norms.count; i++) {
        char name[sizeof NET_NORM_PREFIX + WEIGHT_MAX_NAME];
        snprintf(name, sizeof name, NET_NORM_PREFIX "%s", net->norms.items[i].name);
        TRY(weights_add_copy(out, name, &net->norms.items[i], err));
    }
    return OK;
}

Status net_write(const Net *net, const char *path, Error *err) {
    Weights weights = {0};
    Status status = collect_tensors(net, &weights, err);
    if (status == OK) {
        const char *config = config_text(net_config(net));
        json_t *metadata =
            json_pack("{s:s, s:o, s:s, s:s}", "format", FORMAT_NAME, "format_version",
                      json_sprintf("%d", NET_FORMAT_VERSION), "checksum",
                      checksum_of(config, &weights).text, "config", config);
        for (const FixedTensor *t = net->fixed; t < net->fixed + net->fixed_count; t++)
            safetensors_mark_fixed(metadata, graph_param(net->folded, t->id)->name,
                                   t->fraction_bits);
        status = safetensors_write(path, &weights, metadata, err);
    }
    weights_free(&weights);
    return status;
}

static const char *field(const json_t *metadata, const char *key) {
    const char *text = json_string_value(json_object_get(metadata, key));
    return text ? text : "";
}

static bool is_ours(const json_t *metadata) {
    return strcmp(field(metadata, "format"), FORMAT_NAME) == 0;
}

static Status check_contents(const json_t *metadata, const Weights *weights, Error *err) {
    if (!is_ours(metadata))
        return error_set(err, ERR_FORMAT,
                         "a safetensors file, but not a net from 'plykiln-train export'");
    int64_t version = 0;
    if (!parse_i64(field(metadata, "format_version"), &version) || version < 1)
        return error_set(err, ERR_FORMAT, "damaged: it has no format version");
    if (version > NET_FORMAT_VERSION)
        return error_set(err, ERR_UNSUPPORTED,
                         "its format version is %" PRId64
                         ", and this build reads up to %d; upgrade "
                         "plykiln",
                         version, NET_FORMAT_VERSION);
    if (strcmp(field(metadata, "checksum"), checksum_of(field(metadata, "config"), weights).text) !=
        0)
        return error_set(err, ERR_FORMAT, "damaged: its checksum does not match its contents");
    return OK;
}

static Status net_from_contents(const json_t *metadata, const Weights *weights, Net **out,
                                Error *err) {
    TRY(check_contents(metadata, weights, err));
    Config *config = NULL;
    TRY(config_parse(field(metadata, "config"), "the net's config", NULL, 0, &config, err));
    const Status status = net_from_folded(config, weights, out, err);
    config_free(config);
    return status;
}

static Status parse_tensors(const void *bytes, size_t size, Weights *weights, json_t **metadata,
                            Error *err) {
    if (memmem(bytes, MIN(size, KIB), "\x89HDF\r\n", 6))
        return error_set(err, ERR_FORMAT,
                         "a checkpoint, not a net; make one with 'plykiln-train export'");
    /* A header's length could begin like gzip, but a brace follows it. */
    if (size > 8 && memcmp(bytes, "\x1f\x8b\x08", 3) == 0 && ((const char *)bytes)[8] != '{')
        return error_set(
            err, ERR_FORMAT,
            "a gzip file; if it is lc0's, make a net of it with 'plykiln-train import'");
    return safetensors_parse(bytes, size, weights, metadata, err);
}

Status net_parse(const void *bytes, size_t size, const char *origin, Net **out, Error *err) {
    *out = NULL;
    Weights weights = {0};
    json_t *metadata = NULL;
    Status status = parse_tensors(bytes, size, &weights, &metadata, err);
    if (status == OK) status = net_from_contents(metadata, &weights, out, err);
    json_decref(metadata);
    weights_free(&weights);
    return error_prefix(err, status, "%s", origin);
}

static Status read_file(const char *name, Buffer *out, Error *err) {
    Path path;
    TRY(shipped_resolve(SHIPPED_NET, name, &path, err));
    return file_read_all(path.text, MAX_FILE_BYTES, out, err);
}

Status net_read(const char *path, Net **out, Error *err) {
    *out = NULL;
    Buffer file = {0};
    Status status = read_file(path, &file, err);
    if (status == OK) status = net_parse(buffer_text(&file), file.size, path, out, err);
    buffer_free(&file);
    return status;
}

static Status parse_training_weights(const Buffer *file, Weights *out, Error *err) {
    json_t *metadata = NULL;
    Status status = parse_tensors(buffer_text(file), file->size, out, &metadata, err);
    if (status == OK && is_ours(metadata)) {
        Net *net = NULL;
        status = net_from_contents(metadata, out, &net, err);
        weights_free(out);
        if (status == OK) status = net_unfold(net, out, err);
        net_free(net);
    }
    json_decref(metadata);
    return status;
}

Status net_read_training_weights(const char *path, Weights *out, Error *err) {
    *out = (Weights){0};
    Buffer file = {0};
    Status status = read_file(path, &file, err);
    if (status == OK)
        status = error_prefix(err, parse_training_weights(&file, out, err), "%s", path);
    buffer_free(&file);
    if (status != OK) weights_free(out);
    return status;
}
