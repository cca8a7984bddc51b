#include "pgn2bin/dump/chunk_tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "pgn2bin/dump/deflate.h"

struct ChunkTar {
    struct archive *archive;
    struct archive_entry *entry;
    Deflater *deflater;
    Buffer compressed;
    size_t count;
};

static la_ssize_t put(struct archive *archive, void *stream, const void *bytes, size_t size) {
    (void)archive;
    fwrite(bytes, 1, size, stream);
    return (la_ssize_t)size;
}

Status chunk_tar_open(FILE *stream, ChunkTar **out, Error *err) {
    ChunkTar *tar = *out = calloc(1, sizeof *tar);
    const bool is_open = tar && (tar->archive = archive_write_new()) &&
                         (tar->entry = archive_entry_new()) &&
                         archive_write_set_format_ustar(tar->archive) == ARCHIVE_OK &&
                         archive_write_open(tar->archive, stream, NULL, put, NULL) == ARCHIVE_OK;
    return is_open ? OK : error_no_memory(err);
}

Status chunk_tar_add(ChunkTar *tar, const Buffer *chunk, Error *err) {
    buffer_truncate(&tar->compressed, 0);
    TRY(deflate_append(&tar->deflater, WRAP_GZIP, chunk->data, chunk->size, &tar->compressed, err));
    char name[48];
    snprintf(name, sizeof name, "training.%zu.gz", ++tar->count);
    archive_entry_set_pathname(tar->entry, name);
    archive_entry_set_mode(tar->entry, AE_IFREG | 0644);
    archive_entry_set_size(tar->entry, (la_int64_t)tar->compressed.size);
    if (archive_write_header(tar->archive, tar->entry) != ARCHIVE_OK ||
        archive_write_data(tar->archive, tar->compressed.data, tar->compressed.size) < 0)
        return error_set(err, ERR_IO, "cannot write %s: %s", name,
                         archive_error_string(tar->archive));
    return OK;
}

void chunk_tar_close(ChunkTar *tar) {
    if (!tar) return;
    archive_write_free(tar->archive);
    archive_entry_free(tar->entry);
    free(tar->deflater);
    buffer_free(&tar->compressed);
    free(tar);
}
