/* buffer.h: growable bytes or text. Start from `Buffer b = {0}`. A failed allocation is sticky:
 * later appends do nothing, so a writer appends freely and calls buffer_status once. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
    char *data; /* NULL until the first append; then always followed by a NUL. */
    size_t size, capacity;
    bool failed;
} Buffer;

/* Adds size bytes for the caller to fill and returns them, or NULL once the buffer has failed. */
void *buffer_extend(Buffer *b, size_t size);
void buffer_append(Buffer *b, const void *bytes, size_t size);
void buffer_puts(Buffer *b, const char *text);
void buffer_putc(Buffer *b, char c);
PRINTF_LIKE(2, 3) void buffer_printf(Buffer *b, const char *format, ...);
/* Shortens the contents to size bytes (0 empties them) and keeps the memory. */
void buffer_truncate(Buffer *b, size_t size);
/* The contents as a string; never NULL. */
const char *buffer_text(const Buffer *b);
MUST_CHECK Status buffer_status(const Buffer *b, Error *err);
void buffer_free(Buffer *b); /* Leaves it empty and usable. */
