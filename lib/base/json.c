#include "base/json.h"

#include <iconv.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* Enough digits to hold a float exactly, without a double's noise (0.10000000000000001). */
#define NUMBER_FORMAT JSON_REAL_PRECISION(10)

json_t *json_number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *json_from_latin1(const char *text) {
    iconv_t latin1 = iconv_open("UTF-8", "ISO-8859-1");
    if ((intptr_t)latin1 == -1) return NULL;
    size_t left = strlen(text), room = 2 * left;
    char *utf8 = malloc(room), *from = (char *)text, *to = utf8;
    const bool is_whole = utf8 && iconv(latin1, &from, &left, &to, &room) != (size_t)-1;
    json_t *value = is_whole ? json_stringn(utf8, (size_t)(to - utf8)) : NULL;
    free(utf8);
    iconv_close(latin1);
    return value;
}

json_t *json_text(const char *text) {
    if (!text) return json_null();
    json_t *value = json_string(text);
    return value ? value : json_from_latin1(text);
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
