#include "chain/evm/stored.h"

#include "base/bytes.h"
#include "base/private_file.h"

static Status check_version(const char *path, long long version, Error *err) {
    if (version == STORED_VERSION) return OK;
    if (version < STORED_VERSION) return error_set(err, ERR_FORMAT, "%s: it has no version", path);
    return error_set(err, ERR_FORMAT, "%s: version %lld needs a newer plykiln; this one reads %d",
                     path, version, STORED_VERSION);
}

Status stored_json_write(const char *path, const char *format, json_t *object, Error *err) {
    json_t *file = json_pack("{s:s, s:i}", "format", format, "version", STORED_VERSION);
    if (json_object_update_new(file, object) == 0) return json_write_file(path, file, err);
    json_decref(file);
    return error_no_memory(err);
}

Status stored_json_read(const char *path, const char *format, json_t **out, Error *err) {
    TRY(json_read_file(path, MIB, out, err));
    const char *found = json_string_value(json_object_get(*out, "format"));
    const Status status =
        found && strcmp(found, format) == 0
            ? check_version(path, json_integer_value(json_object_get(*out, "version")), err)
            : error_set(err, ERR_FORMAT, "%s: not a %s file", path, format);
    if (status == OK) return OK;
    json_decref(*out);
    *out = NULL;
    return status;
}

Status stored_secret_write(const char *path, const char *magic, SecretBytes file, Error *err) {
    memcpy(file.bytes, magic, STORED_MAGIC_BYTES);
    store_u32(file.bytes + STORED_MAGIC_BYTES, STORED_VERSION);
    return private_file_write(path, file.bytes, file.size, err);
}

Status stored_secret_read(const char *path, const char *magic, size_t max_bytes, SecretBytes *file,
                          Error *err) {
    /* With room to spare, so that a newer and longer file is known by its version. */
    TRY(secret_bytes_create(max_bytes + KIB, file, err));
    TRY(private_file_read(path, file->bytes, file->size, &file->size, err));
    if (file->size < STORED_HEADER_BYTES || memcmp(file->bytes, magic, STORED_MAGIC_BYTES) != 0)
        return error_set(err, ERR_FORMAT, "%s: it does not start with %s", path, magic);
    return check_version(path, load_u32(file->bytes + STORED_MAGIC_BYTES), err);
}
