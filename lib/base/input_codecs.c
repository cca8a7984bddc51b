/* gzip, bzip2 and xz, each through its own library. libarchive's filters for them will not do: they
 * drop up to 64 KiB of good text when a download is cut short, and its gzip checks no checksum. */
#define ZLIB_CONST
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/input_source.h"
#include "base/libarchive.h"

/* One call of a decoder. `in` and `out` go in as the sizes of the buffers, and come back as what
 * is left of them. */
typedef struct {
    const uint8_t *from;
    uint8_t *to;
    size_t in, out;
} CodecStep;

typedef enum { STEP_MORE, STEP_END, STEP_DAMAGED, STEP_NO_MEMORY } StepResult;

typedef struct Codec Codec;
struct Codec {
    const char *name;
    StepResult (*step)(Codec *codec, CodecStep *step); /* Starts a stream if it is not in one. */
    void (*end)(Codec *codec);
    bool in_stream; /* pigz, pbzip2 and cat write many, one after another. */
    Libarchive lib;
    union {
        z_stream gzip;
        bz_stream bzip2;
        lzma_stream xz;
    };
};

static StepResult gzip_step(Codec *codec, CodecStep *step) {
    z_stream *stream = &codec->gzip;
    if (!codec->in_stream && inflateInit2(stream, 16 + MAX_WBITS) != Z_OK) return STEP_NO_MEMORY;
    stream->next_in = step->from, stream->avail_in = (uInt)step->in;
    stream->next_out = step->to, stream->avail_out = (uInt)step->out;
    const int result = inflate(stream, Z_NO_FLUSH);
    step->in = stream->avail_in, step->out = stream->avail_out;
    if (result == Z_OK || result == Z_BUF_ERROR) return STEP_MORE;
    return result == Z_STREAM_END ? STEP_END : STEP_DAMAGED;
}

static StepResult bzip2_step(Codec *codec, CodecStep *step) {
    bz_stream *stream = &codec->bzip2;
    if (!codec->in_stream && codec->lib.BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        return STEP_NO_MEMORY;
    stream->next_in = (char *)step->from, stream->avail_in = (unsigned)step->in;
    stream->next_out = (char *)step->to, stream->avail_out = (unsigned)step->out;
    const int result = codec->lib.BZ2_bzDecompress(stream);
    step->in = stream->avail_in, step->out = stream->avail_out;
    return result == BZ_OK ? STEP_MORE : result == BZ_STREAM_END ? STEP_END : STEP_DAMAGED;
}

static StepResult xz_step(Codec *codec, CodecStep *step) {
    lzma_stream *stream = &codec->xz;
    if (!codec->in_stream && codec->lib.lzma_stream_decoder(stream, UINT64_MAX, 0) != LZMA_OK)
        return STEP_NO_MEMORY;
    stream->next_in = step->from, stream->avail_in = step->in;
    stream->next_out = step->to, stream->avail_out = step->out;
    const lzma_ret result = codec->lib.lzma_code(stream, LZMA_RUN);
    step->in = stream->avail_in, step->out = stream->avail_out;
    if (result == LZMA_OK || result == LZMA_BUF_ERROR) return STEP_MORE;
    if (result == LZMA_MEM_ERROR) return STEP_NO_MEMORY;
    return result == LZMA_STREAM_END ? STEP_END : STEP_DAMAGED;
}

static void gzip_end(Codec *codec) { inflateEnd(&codec->gzip); }
static void bzip2_end(Codec *codec) { codec->lib.BZ2_bzDecompressEnd(&codec->bzip2); }
static void xz_end(Codec *codec) { codec->lib.lzma_end(&codec->xz); }

static Status codec_read(void *state, Source *from, uint8_t *out, size_t capacity, size_t *size,
                         Error *err) {
    Codec *codec = state;
    capacity = MIN(capacity, GIB);
    for (*size = 0; *size == 0 && !from->cut_short;) {
        TRY(source_fill(from, 1, err));
        const size_t available = from->available;
        if (!codec->in_stream && available == 0) break;
        if (!codec->in_stream && *from->next == 0) { /* Padding, as tapes and some tools leave. */
            source_consume(from, 1);
            continue;
        }
        CodecStep step = {from->next, out, available, capacity};
        const StepResult result = codec->step(codec, &step);
        source_consume(from, available - step.in);
        *size = capacity - step.out;
        codec->in_stream = result == STEP_MORE;
        if (!codec->in_stream) codec->end(codec);
        if (result == STEP_NO_MEMORY) return error_no_memory(err);
        if (result == STEP_DAMAGED) return source_damaged(from, codec->name, "a check failed", err);
        from->cut_short = codec->in_stream && available == 0 && *size == 0;
    }
    return OK;
}

static void codec_close(void *state) {
    Codec *codec = state;
    if (codec->in_stream) codec->end(codec);
    free(codec);
}

static Status codec_open(const Codec *kind, void **state, Error *err) {
    Codec *codec = *state = calloc(1, sizeof *codec);
    if (!codec) return error_no_memory(err);
    memcpy(codec, kind, offsetof(Codec, gzip));
    return OK;
}

static Status gzip_open(void **state, Error *err) {
    return codec_open(&(Codec){"gzip", gzip_step, gzip_end}, state, err);
}

static Status bzip2_open(void **state, Error *err) {
    Codec kind = {"bzip2", bzip2_step, bzip2_end};
    TRY(libarchive_load(&kind.lib, err));
    return codec_open(&kind, state, err);
}

static Status xz_open(void **state, Error *err) {
    Codec kind = {"xz", xz_step, xz_end};
    TRY(libarchive_load(&kind.lib, err));
    return codec_open(&kind, state, err);
}

static bool is_gzip(const uint8_t *start, size_t size) {
    return size >= 3 && memcmp(start, "\x1f\x8b\x08", 3) == 0;
}

static bool is_bzip2(const uint8_t *start, size_t size) {
    return size >= 5 && memcmp(start, "BZh", 3) == 0 && (start[4] == 0x31 || start[4] == 0x17);
}

static bool is_xz(const uint8_t *start, size_t size) {
    return size >= 6 && memcmp(start, "\3757zXZ", 6) == 0;
}

const Decoder decoder_gzip = {is_gzip, gzip_open, codec_read, codec_close};
const Decoder decoder_bzip2 = {is_bzip2, bzip2_open, codec_read, codec_close};
const Decoder decoder_xz = {is_xz, xz_open, codec_read, codec_close};
