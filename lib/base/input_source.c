#include "base/input_source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, SIGNATURE_BYTES = 10 };

static Source *source_new(void) {
    Source *source = malloc(sizeof *source + SOURCE_BUFFER_BYTES);
    if (source) *source = (Source){.fd = -1, .next = source->buffer};
    return source;
}

Status source_open_file(const char *path, Source **out, Error *err) {
    Source *source = *out = source_new();
    if (!source) return error_no_memory(err);
    source->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0) return error_errno(err, "cannot open");
    if (S_ISDIR(status.st_mode)) return error_set(err, ERR_IO, "is a folder; name the files in it");
    /* Lets the program that feeds us run ahead. It is no loss if the system refuses. */
    if (S_ISFIFO(status.st_mode)) fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES);
    return OK;
}

Status source_push(Source **top, const Decoder *decoder, void *state, Error *err) {
    Source *source = source_new();
    if (!source) {
        if (decoder->close) decoder->close(state);
        return error_no_memory(err);
    }
    source->decoder = decoder;
    source->state = state;
    source->from = *top;
    *top = source;
    return OK;
}

Status source_decompress(Source **top, Error *err) {
    static const Decoder *const decoders[] = {&decoder_zstd, &decoder_gzip, &decoder_bzip2,
                                              &decoder_xz};
    TRY(source_fill(*top, SIGNATURE_BYTES, err));
    for (size_t i = 0; i < COUNT_OF(decoders); i++) {
        if (!decoders[i]->recognises((*top)->next, (*top)->available)) continue;
        void *state = NULL;
        TRY(decoders[i]->open(&state, err));
        return source_push(top, decoders[i], state, err);
    }
    return OK;
}

void source_pop_to(Source **top, const Source *rest) {
    while (*top != rest) {
        Source *source = *top;
        *top = source->from;
        if (source->decoder && source->decoder->close) source->decoder->close(source->state);
        if (source->fd >= 0) close(source->fd);
        free(source);
    }
}

static Status read_file(int fd, uint8_t *out, size_t capacity, size_t *size, Error *err) {
    ssize_t got;
    do got = read(fd, out, capacity);
    while (got < 0 && errno == EINTR);
    *size = got > 0 ? (size_t)got : 0;
    return got < 0 ? error_errno(err, "cannot read") : OK;
}

static Status read_some(Source *source, uint8_t *out, size_t capacity, size_t *size, Error *err) {
    *size = 0;
    const Status status = source->decoder ? source->decoder->read(source->state, source->from, out,
                                                                  capacity, size, err)
                                          : read_file(source->fd, out, capacity, size, err);
    source->bytes_read += *size;
    source->at_end = status != OK || *size == 0;
    return status;
}

Status source_fill(Source *source, size_t wanted, Error *err) {
    if (source->available >= wanted) return OK;
    memmove(source->buffer, source->next, source->available);
    source->next = source->buffer;
    while (source->available < wanted && !source->at_end) {
        size_t got;
        TRY(read_some(source, source->buffer + source->available,
                      SOURCE_BUFFER_BYTES - source->available, &got, err));
        source->available += got;
    }
    return OK;
}

Status source_read(Source *source, void *out, size_t capacity, size_t *size, Error *err) {
    *size = MIN(capacity, source->available);
    memcpy(out, source->next, *size);
    source_consume(source, *size);
    while (*size < capacity && !source->at_end) {
        size_t got;
        TRY(read_some(source, (uint8_t *)out + *size, capacity - *size, &got, err));
        *size += got;
    }
    return OK;
}

bool source_can_seek(const Source *source) {
    return !source->decoder && lseek(source->fd, 0, SEEK_CUR) == (off_t)source->bytes_read;
}

int64_t source_seek(Source *source, int64_t offset, int whence) {
    if (whence == SEEK_CUR) offset -= (int64_t)source->available;
    const off_t place = lseek(source->fd, offset, whence);
    if (place < 0) return place;
    source->bytes_read = (uint64_t)place;
    source->available = 0;
    source->at_end = false;
    return place;
}

Status source_damaged(const Source *source, const char *container, const char *cause, Error *err) {
    return error_set(err, ERR_IO,
                     "damaged %s data before byte %" PRIu64 " (%s); fetch the file again",
                     container, source->bytes_read, cause ? cause : "no cause given");
}
