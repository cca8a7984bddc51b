/* input_source.h: the buffered byte streams under an Input. They stack: a file, what it
 * decompresses to, a member of the archive in that, and what the member decompresses to. Private to
 * the input*.c files. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { SOURCE_BUFFER_BYTES = 1 << 18 };

typedef struct Source Source;

/* Makes one stream of another. */
typedef struct {
    bool (*recognises)(const uint8_t *start, size_t size); /* Sees at least 10 bytes, or all. */
    Status (*open)(void **state, Error *err);
    /* Gives at least one byte, or none at the end. Sets from->cut_short where that applies. */
    Status (*read)(void *state, Source *from, uint8_t *out, size_t capacity, size_t *size,
                   Error *err);
    void (*close)(void *state);
} Decoder;

extern const Decoder decoder_zstd, decoder_gzip, decoder_bzip2, decoder_xz;

struct Source {
    int fd;                 /* Of a file, */
    const Decoder *decoder; /* or else what makes this stream out of `from`. */
    void *state;
    Source *from;
    int threads;
    bool at_end;
    bool cut_short; /* It ended before the container that it holds did. */
    uint64_t bytes_read;
    const uint8_t *next; /* The bytes that are buffered and not yet consumed. */
    size_t available;
    uint8_t buffer[];
};

/* The path "-" is standard input. Even on failure, *out is to be closed. */
MUST_CHECK Status source_open_file(const char *path, Source **out, Error *err);
/* Replaces *top with what the decoder makes of it. The new stream owns `state`, even on failure. */
MUST_CHECK Status source_push(Source **top, const Decoder *decoder, void *state, Error *err);
/* Does that with whichever decoder recognises the start of *top, if any does. */
MUST_CHECK Status source_decompress(Source **top, Error *err);
/* Closes the streams above `rest`, which may be NULL. */
void source_pop_to(Source **top, const Source *rest);

/* Makes `wanted` (at most SOURCE_BUFFER_BYTES) available, or all that is left. */
MUST_CHECK Status source_fill(Source *source, size_t wanted, Error *err);
/* Copies and consumes `capacity` bytes, or all that is left. */
MUST_CHECK Status source_read(Source *source, void *out, size_t capacity, size_t *size, Error *err);
/* True of a plain file that was opened at its start. */
bool source_can_seek(const Source *source);
/* As lseek(). */
int64_t source_seek(Source *source, int64_t offset, int whence);
/* ERR_IO, for a container that cannot be read any further. */
Status source_damaged(const Source *source, const char *container, const char *cause, Error *err);

static inline void source_consume(Source *source, size_t size) {
    source->next += size;
    source->available -= size;
}
