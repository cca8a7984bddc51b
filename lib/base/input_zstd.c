/* pzstd, which compresses Lichess's dumps, puts the size of each frame in a skippable frame before
 * it. Given threads, such frames are read ahead and decoded side by side. The sizes are only hints:
 * a piece that does not decode on its own goes through the streaming decoder like any other bytes.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/input_source.h"

enum {
    HINT_BYTES = 12,
    MAX_WINDOW_LOG = 31, /* What `zstd --long=31` writes. */
    /* Two parsing threads do not outrun one decoder. The rest bounds memory at 180 MiB. */
    MIN_THREADS = 3,
    MAX_PIECES = 4,
    MAX_COMPRESSED = 12 << 20,
    MAX_DECODED = 33 << 20,
};

typedef struct {
    uint8_t *compressed, *decoded;
    size_t compressed_size, decoded_size; /* The latter may be a zstd error code. */
    size_t consumed;
    pthread_t thread;
    bool running, in_use, streamed;
} FrameRun;

typedef struct {
    ZSTD_DStream *stream;
    bool in_frame, hints_failed;
    FrameRun pieces[MAX_PIECES];
    size_t first, count; /* A ring of the pieces read ahead. */
} Zstd;

static bool is_skippable(uint32_t magic) {
    return (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool zstd_recognises(const uint8_t *start, size_t size) {
    return size >= 4 && (load_u32(start) == ZSTD_MAGICNUMBER || is_skippable(load_u32(start)));
}

static void wait_for(FrameRun *piece) {
    if (piece->running) pthread_join(piece->thread, NULL);
    piece->running = false;
}

static void zstd_close(void *state) {
    Zstd *zstd = state;
    for (int i = 0; i < MAX_PIECES; i++) {
        wait_for(&zstd->pieces[i]);
        free(zstd->pieces[i].compressed);
        free(zstd->pieces[i].decoded);
    }
    ZSTD_freeDStream(zstd->stream);
    free(zstd);
}

static Status zstd_open(void **state, Error *err) {
    Zstd *zstd = calloc(1, sizeof *zstd);
    if (!zstd || !(zstd->stream = ZSTD_createDStream())) {
        free(zstd);
        return error_no_memory(err);
    }
    ZSTD_DCtx_setParameter(zstd->stream, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    *state = zstd;
    return OK;
}

static void *decode_piece(void *argument) {
    FrameRun *piece = argument;
    piece->decoded_size =
        ZSTD_decompress(piece->decoded, MAX_DECODED, piece->compressed, piece->compressed_size);
    return NULL;
}

static Status read_ahead(Zstd *zstd, Source *source, Error *err) {
    while (zstd->count < MAX_PIECES) {
        TRY(source_fill(source, HINT_BYTES, err));
        const uint8_t *hint = source->next;
        if (source->available < HINT_BYTES || !is_skippable(load_u32(hint)) ||
            load_u32(hint + 4) != 4 || load_u32(hint + 8) > MAX_COMPRESSED - HINT_BYTES)
            return OK;
        FrameRun *piece = &zstd->pieces[(zstd->first + zstd->count) % MAX_PIECES];
        if (!piece->compressed && !(piece->compressed = malloc(MAX_COMPRESSED)))
            return error_no_memory(err);
        if (!piece->decoded && !(piece->decoded = malloc(MAX_DECODED))) return error_no_memory(err);
        TRY(source_read(source, piece->compressed, HINT_BYTES + load_u32(hint + 8),
                        &piece->compressed_size, err));
        piece->consumed = 0;
        piece->in_use = false;
        piece->running = pthread_create(&piece->thread, NULL, decode_piece, piece) == 0;
        if (!piece->running) decode_piece(piece);
        zstd->count++;
    }
    return OK;
}

static Status stream(Zstd *zstd, const Source *source, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                     Error *err) {
    const size_t in_before = in->pos, out_before = out->pos;
    const size_t more = ZSTD_decompressStream(zstd->stream, out, in);
    if (ZSTD_isError(more)) return source_damaged(source, "zstd", ZSTD_getErrorName(more), err);
    if (in->pos > in_before || out->pos > out_before) zstd->in_frame = more != 0;
    return OK;
}

static Status read_piece(Zstd *zstd, const Source *source, ZSTD_outBuffer *out, Error *err) {
    FrameRun *piece = &zstd->pieces[zstd->first];
    if (!piece->in_use) {
        wait_for(piece);
        piece->in_use = true;
        piece->streamed = zstd->in_frame || ZSTD_isError(piece->decoded_size);
        zstd->hints_failed |= piece->streamed;
    }
    if (piece->streamed) {
        ZSTD_inBuffer in = {piece->compressed, piece->compressed_size, piece->consumed};
        TRY(stream(zstd, source, &in, out, err));
        piece->consumed = in.pos;
    } else {
        out->pos = MIN(out->size, piece->decoded_size - piece->consumed);
        memcpy(out->dst, piece->decoded + piece->consumed, out->pos);
        piece->consumed += out->pos;
    }
    if (piece->consumed == (piece->streamed ? piece->compressed_size : piece->decoded_size)) {
        zstd->first = (zstd->first + 1) % MAX_PIECES;
        zstd->count--;
    }
    return OK;
}

static Status zstd_read(void *state, Source *source, uint8_t *text, size_t capacity, size_t *size,
                        Error *err) {
    Zstd *zstd = state;
    ZSTD_outBuffer out = {text, capacity, 0};
    while (out.pos == 0) {
        if (source->threads >= MIN_THREADS && !zstd->in_frame && !zstd->hints_failed)
            TRY(read_ahead(zstd, source, err));
        if (zstd->count > 0) {
            TRY(read_piece(zstd, source, &out, err));
            continue;
        }
        TRY(source_fill(source, 1, err));
        ZSTD_inBuffer in = {source->next, source->available, 0};
        TRY(stream(zstd, source, &in, &out, err));
        source_consume(source, in.pos);
        if (in.size > 0 || out.pos > 0) continue;
        source->cut_short = zstd->in_frame;
        break;
    }
    *size = out.pos;
    return OK;
}

const Decoder decoder_zstd = {zstd_recognises, zstd_open, zstd_read, zstd_close};
