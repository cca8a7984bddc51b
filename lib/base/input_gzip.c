#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "base/input_source.h"

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

typedef struct {
    z_stream stream;
    bool in_member;
} Gzip;

static bool gzip_recognises(const uint8_t *start, size_t size) {
    return size >= 3 && start[0] == 0x1f && start[1] == 0x8b && start[2] == Z_DEFLATED;
}

static void *gzip_open(void) {
    Gzip *gzip = calloc(1, sizeof *gzip);
    if (gzip && inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) == Z_OK) return gzip;
    free(gzip);
    return NULL;
}

static void gzip_close(void *state) {
    inflateEnd(&((Gzip *)state)->stream);
    free(state);
}

static Status gzip_read(void *state, Source *source, uint8_t *out, size_t capacity, size_t *size,
                        Error *err) {
    Gzip *gzip = state;
    z_stream *stream = &gzip->stream;
    for (*size = 0; *size == 0;) {
        TRY(source_fill(source, 1, err));
        if (!gzip->in_member && source->available == 0) break;
        if (!gzip->in_member && *source->next == 0) { /* Padding, as tapes and some tools leave. */
            source_consume(source, 1);
            continue;
        }
        stream->next_in = source->next;
        stream->avail_in = (uInt)source->available;
        stream->next_out = out;
        stream->avail_out = (uInt)MIN(capacity, GIB);
        const int result = inflate(stream, Z_NO_FLUSH);
        source_consume(source, (size_t)(stream->next_in - source->next));
        *size = (size_t)(stream->next_out - out);
        gzip->in_member = result != Z_STREAM_END;
        source->cut_short = result == Z_BUF_ERROR;
        if (result == Z_BUF_ERROR) break;
        if (result == Z_STREAM_END)
            inflateReset(stream);
        else if (result != Z_OK)
            return source_damaged(source, "gzip", stream->msg, err);
    }
    return OK;
}

const Unpacker unpacker_gzip = {gzip_recognises, gzip_open, gzip_read, gzip_close};
