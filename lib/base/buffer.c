#include "base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void *buffer_extend(Buffer *b, size_t size) {
    if (b->failed) return NULL;
    if (size >= SIZE_MAX - b->size ||
        array_reserve(&b->data, &b->capacity, b->size + size + 1, 1, NULL) != OK) {
        b->failed = true;
        return NULL;
    }
    char *added = b->data + b->size;
    b->size += size;
    added[size] = '\0';
    return added;
}

void buffer_append(Buffer *b, const void *bytes, size_t size) {
    void *added = buffer_extend(b, size);
    if (added && size > 0) memcpy(added, bytes, size);
}

void buffer_puts(Buffer *b, const char *text) { buffer_append(b, text, strlen(text)); }

void buffer_putc(Buffer *b, char c) { buffer_append(b, &c, 1); }

void buffer_printf(Buffer *b, const char *format, ...) {
    char short_text[256];
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(short_text, sizeof short_text, format, args);
    va_end(args);
    if (length < 0) {
        b->failed = true;
    } else if ((size_t)length < sizeof short_text) {
        buffer_append(b, short_text, (size_t)length);
    } else {
        char *added = buffer_extend(b, (size_t)length);
        va_start(args, format);
        if (added) vsnprintf(added, (size_t)length + 1, format, args);
        va_end(args);
    }
}

void buffer_truncate(Buffer *b, size_t size) {
    assert(size <= b->size);
    b->size = size;
    if (b->data) b->data[size] = '\0';
}

const char *buffer_text(const Buffer *b) { return b->data ? b->data : ""; }

Status buffer_status(const Buffer *b, Error *err) { return b->failed ? error_no_memory(err) : OK; }

void buffer_free(Buffer *b) {
    free(b->data);
    *b = (Buffer){0};
}
