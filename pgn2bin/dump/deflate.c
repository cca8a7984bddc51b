#include "pgn2bin/dump/deflate.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

struct Deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
};

Status deflate_append(Deflater **deflater, DeflateWrap wrap, const void *bytes, size_t size,
                      Buffer *out, Error *err) {
    if (!*deflater && !(*deflater = calloc(1, sizeof **deflater))) return error_no_memory(err);
    struct isal_zstream *stream = &(*deflater)->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = (*deflater)->tables;
    stream->level_buf_size = sizeof(*deflater)->tables;
    stream->gzip_flag = wrap == WRAP_GZIP ? IGZIP_GZIP : IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->avail_out =
        (uint32_t)(size + size / 1000 + 1000); /* What storing it unchanged would take. */
    if (!(stream->next_out = buffer_extend(out, stream->avail_out))) return error_no_memory(err);
    if (isal_deflate_stateless(stream) != COMP_OK)
        return error_set(err, ERR_IO, "ISA-L cannot compress %zu bytes", size);
    buffer_truncate(out, out->size - stream->avail_out);
    return OK;
}
