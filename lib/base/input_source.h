/* input_source.h: the raw bytes under an Input, and the unpackers that turn them into text.
 * Private to the input*.c files. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { SOURCE_BUFFER_BYTES = 1 << 18 };

typedef struct {
    int fd;
    int threads;
    bool at_end, cut_short;
    uint64_t bytes_read;
    char member[96];     /* Of an archive: the name of the one being read, fit to print. */
    const uint8_t *next; /* The bytes that are buffered and not yet consumed. */
    size_t available;
    uint8_t buffer[SOURCE_BUFFER_BYTES];
} Source;

/* Makes `wanted` (at most SOURCE_BUFFER_BYTES) available, or all that is left. */
MUST_CHECK Status source_fill(Source *source, size_t wanted, Error *err);
/* Copies and consumes `capacity` bytes, or all that is left. */
MUST_CHECK Status source_read(Source *source, void *out, size_t capacity, size_t *size, Error *err);
/* ERR_IO, for a container that cannot be unpacked any further. */
Status source_damaged(const Source *source, const char *container, const char *cause, Error *err);

static inline void source_consume(Source *source, size_t size) {
    source->next += size;
    source->available -= size;
}

typedef struct {
    bool (*recognises)(const uint8_t *start, size_t size); /* Sees at least 10 bytes, or all. */
    void *(*open)(void);                                   /* NULL without memory. */
    /* Gives at least one byte, or none at the end. Sets source->cut_short where that applies. */
    Status (*read)(void *state, Source *source, uint8_t *out, size_t capacity, size_t *size,
                   Error *err);
    void (*close)(void *state);
    /* Only archives have it. From its first call, `read` stops at the end of each member. */
    Status (*next_member)(void *state, Source *source, bool *found, Error *err);
} Unpacker;

extern const Unpacker unpacker_zstd, unpacker_gzip, unpacker_bzip2, unpacker_zip;
