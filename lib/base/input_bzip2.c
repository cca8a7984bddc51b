#include <bzlib.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_source.h"

/* pbzip2 writes many streams, one after another. */
typedef struct {
    bz_stream stream;
    bool in_stream;
} Bzip2;

static bool bzip2_recognises(const uint8_t *start, size_t size) {
    return size >= 5 && memcmp(start, "BZh", 3) == 0 && (start[4] == 0x31 || start[4] == 0x17);
}

static void *bzip2_open(void) { return calloc(1, sizeof(Bzip2)); }

static void end_stream(Bzip2 *bzip2) {
    if (bzip2->in_stream) BZ2_bzDecompressEnd(&bzip2->stream);
    bzip2->in_stream = false;
}

static void bzip2_close(void *state) {
    end_stream(state);
    free(state);
}

static Status bzip2_read(void *state, Source *source, uint8_t *out, size_t capacity, size_t *size,
                         Error *err) {
    Bzip2 *bzip2 = state;
    bz_stream *stream = &bzip2->stream;
    for (*size = 0; *size == 0 && !source->cut_short;) {
        TRY(source_fill(source, 1, err));
        const size_t available = source->available;
        if (!bzip2->in_stream && available == 0) break;
        if (!bzip2->in_stream && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
            return error_no_memory(err);
        bzip2->in_stream = true;
        stream->next_in = (char *)source->next;
        stream->avail_in = (unsigned)available;
        stream->next_out = (char *)out;
        stream->avail_out = (unsigned)MIN(capacity, GIB);
        const int result = BZ2_bzDecompress(stream);
        source_consume(source, available - stream->avail_in);
        *size = (size_t)(stream->next_out - (char *)out);
        if (result == BZ_STREAM_END)
            end_stream(bzip2);
        else if (result != BZ_OK)
            return source_damaged(source, "bzip2", "a check failed", err);
        else
            source->cut_short = available == 0 && *size == 0;
    }
    return OK;
}

const Unpacker unpacker_bzip2 = {bzip2_recognises, bzip2_open, bzip2_read, bzip2_close};
