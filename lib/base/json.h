/* json.h: the project's conventions over jansson. Build objects with json_pack and these. */
#pragma once
#include <jansson.h>

#include "base/error.h"

/* A number, or null for NaN and infinity, which JSON cannot hold. */
json_t *json_number_or_null(double value);
/* A string from users' text: bytes that are not UTF-8 are read as Latin-1. NULL gives null. */
json_t *json_text(const char *text);
/* Writes the value as one line and releases it. A NULL value reports that memory ran out. */
MUST_CHECK Status json_print_line(FILE *stream, json_t *value, Error *err);
/* Writes the value, indented, through an AtomicFile, and releases it. */
MUST_CHECK Status json_write_file(const char *path, json_t *value, Error *err);
/* The caller releases *out. A syntax error names its line. */
MUST_CHECK Status json_read_file(const char *path, size_t limit_bytes, json_t **out, Error *err);
