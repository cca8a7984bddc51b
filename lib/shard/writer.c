#include "shard/writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "shard/block.h"
#include "shard/manifest.h"

typedef struct {
    AtomicFile file; /* Its stream is NULL between shards. */
    char name[32];
    Buffer index;
    uint64_t bytes;
} OpenShard;

typedef struct {
    Buffer bytes;
    DatasetCounts counts;
    uint64_t last_number;
} OpenBlock;

struct ShardWriter {
    bool to_stdout;
    ShardFolder folder;
    uint64_t shard_bytes, total_bytes;
    json_t *files;
    DatasetCounts counts[SPLIT_ALL + 1];
    OpenBlock blocks[2];
    OpenShard shards[2];
};

static Status adopt_existing(ShardWriter *writer, const char *path, Error *err) {
    Dataset *dataset;
    TRY(dataset_open(path, &dataset, err));
    for (Split split = SPLIT_TRAIN; split <= SPLIT_ALL; split++)
        writer->counts[split] = dataset_counts(dataset, split);
    writer->total_bytes = dataset_bytes(dataset);
    const int failed =
        json_array_extend(writer->files, json_object_get(dataset_manifest(dataset), "files"));
    dataset_close(dataset);
    return failed ? error_no_memory(err) : OK;
}

Status shard_writer_open(const char *path, FolderMode mode, uint64_t shard_bytes, ShardWriter **out,
                         Error *err) {
    ShardWriter *writer = calloc(1, sizeof *writer);
    *out = NULL;
    if (!writer) return error_no_memory(err);
    writer->to_stdout = strcmp(path, "-") == 0;
    writer->shard_bytes = writer->to_stdout ? UINT64_MAX : shard_bytes;
    Status status = (writer->files = json_array()) ? OK : error_no_memory(err);
    if (status == OK && !writer->to_stdout) status = folder_open(&writer->folder, path, mode, err);
    if (status == OK && (mode == FOLDER_CONTINUE || mode == FOLDER_CONTINUE_REPLACING))
        status = adopt_existing(writer, writer->folder.current.text, err);
    if (status == OK)
        *out = writer;
    else
        shard_writer_close(writer);
    return status;
}

void shard_writer_close(ShardWriter *writer) {
    if (!writer) return;
    for (int i = 0; i < 2; i++) {
        atomic_file_abort(&writer->shards[i].file);
        buffer_free(&writer->shards[i].index);
        buffer_free(&writer->blocks[i].bytes);
    }
    folder_close(&writer->folder);
    json_decref(writer->files);
    free(writer);
}

static Status put(OpenShard *shard, const void *bytes, size_t size, Error *err) {
    shard->bytes += size;
    if (fwrite(bytes, 1, size, shard->file.stream) == size) return OK;
    const char *path = shard->file.path.text;
    return error_errno(err, "%s: cannot write", strcmp(path, "-") == 0 ? "standard output" : path);
}

static Status begin_shard(ShardWriter *writer, OpenShard *shard, Split split, Error *err) {
    size_t number = 0, i;
    const json_t *file;
    json_array_foreach(writer->files, i, file) number +=
        json_string_value(json_object_get(file, "name"))[0] == split_name(split)[0];
    snprintf(shard->name, sizeof shard->name, "%s-%05zu.bin", split_name(split), number);
    Path path = {"-"};
    if (!writer->to_stdout)
        TRY(path_format(&path, err, "%s/%s", writer->folder.current.text, shard->name));
    TRY(atomic_file_open(&shard->file, path.text, err));
    uint8_t header[SHARD_HEADER_BYTES];
    shard_store_header(header);
    shard->bytes = 0;
    buffer_truncate(&shard->index, 0);
    return put(shard, header, sizeof header, err);
}

static Status end_shard(ShardWriter *writer, OpenShard *shard, Error *err) {
    if (!shard->file.stream) return OK;
    TRY(buffer_status(&shard->index, err));
    const uint64_t checksum = shard_checksum(shard->index.data, shard->index.size);
    uint8_t footer[SHARD_FOOTER_BYTES];
    shard_store_footer(footer, shard->index.size / SHARD_ENTRY_BYTES, checksum);
    TRY(put(shard, shard->index.data, shard->index.size, err));
    TRY(put(shard, footer, sizeof footer, err));
    TRY(atomic_file_commit(&shard->file, err));
    writer->total_bytes += shard->bytes;
    json_t *file = manifest_file_to_json((ManifestFile){shard->name, shard->bytes, checksum});
    return json_array_append_new(writer->files, file) == 0 ? OK : error_no_memory(err);
}

/* Has the disk start on what is written, so that the sync at the end has little to wait for. */
static void start_writeback(const OpenShard *shard, size_t added) {
    if (shard->bytes / MIB != (shard->bytes - added) / MIB)
        sync_file_range(fileno(shard->file.stream), 0, (off_t)(shard->bytes / MIB * MIB),
                        SYNC_FILE_RANGE_WRITE);
}

static Status end_block(ShardWriter *writer, Split split, Error *err) {
    OpenBlock *block = &writer->blocks[split];
    OpenShard *shard = &writer->shards[writer->to_stdout ? 0 : split];
    TRY(buffer_status(&block->bytes, err));
    if (block->bytes.size == 0) return OK;
    if (!shard->file.stream) TRY(begin_shard(writer, shard, split, err));
    const IndexEntry entry = {shard_checksum(block->bytes.data, block->bytes.size),
                              (uint32_t)block->bytes.size, split, block->counts};
    uint8_t stored[SHARD_ENTRY_BYTES];
    shard_store_entry(stored, &entry);
    buffer_append(&shard->index, stored, sizeof stored);
    TRY(put(shard, block->bytes.data, block->bytes.size, err));
    start_writeback(shard, block->bytes.size);
    buffer_truncate(&block->bytes, 0);
    block->counts = (DatasetCounts){0};
    block->last_number = 0;
    return shard->bytes >= writer->shard_bytes ? end_shard(writer, shard, err) : OK;
}

Status shard_writer_add(ShardWriter *writer, Split split, const StoredGame *game, Error *err) {
    OpenBlock *block = &writer->blocks[split];
    if (block->bytes.size + stored_game_max_size(game) > BLOCK_TARGET_BYTES)
        TRY(end_block(writer, split, err));
    const DatasetCounts counts = stored_game_counts(game);
    stored_game_append_next(&block->bytes, game, writer->counts[SPLIT_ALL].games + 1,
                            &block->last_number);
    dataset_counts_add(&block->counts, counts);
    dataset_counts_add(&writer->counts[split], counts);
    dataset_counts_add(&writer->counts[SPLIT_ALL], counts);
    return OK;
}

Status shard_writer_commit(ShardWriter *writer, bool is_complete, json_t *origin, Error *err) {
    if (writer->to_stdout && !is_complete) return OK;
    for (Split split = SPLIT_TRAIN; split <= SPLIT_VAL; split++) TRY(end_block(writer, split, err));
    for (int i = 0; i < 2; i++) TRY(end_shard(writer, &writer->shards[i], err));
    if (writer->to_stdout) return OK;
    TRY(manifest_write(writer->folder.current.text, writer->files, writer->counts, is_complete,
                       origin, err));
    return is_complete ? folder_publish(&writer->folder, err) : OK;
}

DatasetCounts shard_writer_counts(const ShardWriter *writer, Split split) {
    return writer->counts[split];
}
uint64_t shard_writer_bytes(const ShardWriter *writer) { return writer->total_bytes; }
