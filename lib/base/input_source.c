#include "base/input_source.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static Status read_some(Source *source, uint8_t *out, size_t capacity, size_t *size, Error *err) {
    ssize_t got;
    do got = read(source->fd, out, capacity);
    while (got < 0 && errno == EINTR);
    *size = got > 0 ? (size_t)got : 0;
    source->bytes_read += *size;
    source->at_end = got <= 0;
    return got < 0 ? error_errno(err, "cannot read") : OK;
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

Status source_damaged(const Source *source, const char *container, const char *cause, Error *err) {
    return error_set(err, ERR_IO,
                     "damaged %s data before byte %" PRIu64 " (%s); fetch the file again",
                     container, source->bytes_read, cause ? cause : "no cause given");
}
