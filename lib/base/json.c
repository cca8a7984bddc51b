#include "base/json.h"

#include <math.h>

#include "base/file.h"

/* Enough digits to hold a float exactly, without a double's noise (0.10000000000000001). */
#define NUMBER_FORMAT JSON_REAL_PRECISION(10)

json_t *json_number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_text(const char *text) {
    if (!text) return json_null();
    json_t *value = json_string(text);
    if (value) return value;
    Buffer utf8 = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x80) buffer_putc(&utf8, (char)(0xC0 | *at >> 6));
        buffer_putc(&utf8, (char)(*at >= 0x80 ? 0x80 | (*at & 0x3F) : *at));
    }
    value = utf8.failed ? NULL : json_string(buffer_text(&utf8));
    buffer_free(&utf8);
    return value;
}

static Status dump_and_release(FILE *stream, json_t *value, size_t flags, Error *err) {
    if (!value) return error_no_memory(err);
    const bool written = json_dumpf(value, stream, flags | NUMBER_FORMAT | JSON_ENCODE_ANY) == 0 &&
                         fputc('\n', stream) != EOF && fflush(stream) == 0;
    const Status status = written ? OK : error_errno(err, "cannot write");
    json_decref(value);
    return status;
}

Status json_print_line(FILE *stream, json_t *value, Error *err) {
    return dump_and_release(stream, value, 0, err);
}

Status json_write_file(const char *path, json_t *value, Error *err) {
    AtomicFile file;
    Status status = atomic_file_open(&file, path, err);
    if (status != OK) {
        json_decref(value);
        return status;
    }
    status = dump_and_release(file.stream, value, JSON_INDENT(2), err);
    if (status == OK) return atomic_file_commit(&file, err);
    atomic_file_abort(&file);
    return error_prefix(err, status, "%s", path);
}

Status json_read_file(const char *path, size_t limit_bytes, json_t **out, Error *err) {
    Buffer text = {0};
    *out = NULL;
    Status status = file_read_all(path, limit_bytes, &text, err);
    if (status == OK) {
        json_error_t problem;
        *out = json_loadb(buffer_text(&text), text.size, JSON_REJECT_DUPLICATES, &problem);
        if (!*out)
            status = error_set(err, ERR_FORMAT, "%s:%d: damaged JSON: %s", path, problem.line,
                               problem.text);
    }
    buffer_free(&text);
    return status;
}
