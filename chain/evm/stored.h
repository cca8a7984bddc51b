/* stored.h: how the files of an account's folder name their format and its version. */
#pragma once
#include "base/json.h"
#include "engine/core/secret.h"

enum { STORED_VERSION = 1, STORED_MAGIC_BYTES = 8, STORED_HEADER_BYTES = 12 };

/* Adds "format" and "version" to the object, writes it and releases it. */
MUST_CHECK Status stored_json_write(const char *path, const char *format, json_t *object,
                                    Error *err);
/* The caller releases *out. */
MUST_CHECK Status stored_json_read(const char *path, const char *format, json_t **out, Error *err);

/* Fills the header at the start of `file`, and writes it for its owner's eyes only. */
MUST_CHECK Status stored_secret_write(const char *path, const char *magic, SecretBytes file,
                                      Error *err);
/* The whole file, of at most max_bytes. Free *file even on failure. */
MUST_CHECK Status stored_secret_read(const char *path, const char *magic, size_t max_bytes,
                                     SecretBytes *file, Error *err);
