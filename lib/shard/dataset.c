#include "shard/dataset.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/rng.h"
#include "shard/block.h"
#include "shard/manifest.h"
#include "shard/scratch.h"

enum { MAX_BLOCKS_A_SHARD = 1 << 21 };

struct Dataset {
    char *path;
    json_t *manifest;
    char **files;
    size_t file_count, file_capacity;
    BlockPlace *blocks;
    size_t block_count, block_capacity;
    DatasetCounts counts[SPLIT_ALL + 1];
    uint64_t bytes, fingerprint;
    bool lacks_identities;
    FILE *spool; /* A nameless copy of standard input, or NULL. */
};

const char *const split_names[] = {"train", "val", "all", NULL};

const char *split_name(Split split) { return split_names[split]; }

static Status add_blocks(Dataset *dataset, const uint8_t *index, size_t count, uint64_t end,
                         uint32_t version, Error *err) {
    TRY(array_reserve(&dataset->blocks, &dataset->block_capacity, dataset->block_count + count,
                      sizeof *dataset->blocks, err));
    uint64_t offset = SHARD_HEADER_BYTES;
    for (size_t i = 0; i < count; i++) {
        IndexEntry entry;
        if (!shard_load_entry(index + i * SHARD_ENTRY_BYTES, &entry))
            return error_set(err, ERR_FORMAT, "entry %zu of the index is damaged", i + 1);
        dataset->blocks[dataset->block_count++] =
            (BlockPlace){offset,
                         entry.checksum,
                         (uint32_t)dataset->file_count - 1,
                         entry.bytes,
                         (uint32_t)entry.counts.positions,
                         entry.split,
                         version == 1 ? dataset->counts[SPLIT_ALL].games : 0,
                         (uint16_t)entry.counts.moves,
                         (uint16_t)entry.counts.evals,
                         (uint16_t)entry.counts.results,
                         (uint16_t)entry.counts.best_moves,
                         (uint16_t)entry.counts.visits};
        dataset_counts_add(&dataset->counts[entry.split], entry.counts);
        dataset_counts_add(&dataset->counts[SPLIT_ALL], entry.counts);
        offset += entry.bytes;
    }
    return offset == end
               ? OK
               : error_set(err, ERR_FORMAT, "the index does not fit the size of the shard");
}

static Status read_index(Dataset *dataset, int fd, uint64_t size, uint64_t *checksum, Error *err) {
    uint8_t header[SHARD_HEADER_BYTES], footer[SHARD_FOOTER_BYTES];
    uint64_t count;
    if (size < sizeof header + sizeof footer)
        return error_set(err, ERR_FORMAT, "%" PRIu64 " bytes are too few for a shard", size);
    TRY(shard_read_at(fd, header, sizeof header, 0, err));
    uint32_t version;
    TRY(shard_load_header(header, &version, err));
    dataset->lacks_identities |= version == 1;
    TRY(shard_read_at(fd, footer, sizeof footer, size - sizeof footer, err));
    if (!shard_load_footer(footer, &count, checksum) || count > MAX_BLOCKS_A_SHARD ||
        count * SHARD_ENTRY_BYTES > size - sizeof header - sizeof footer)
        return error_set(err, ERR_FORMAT,
                         "the shard is cut short or its end is damaged; convert or copy it again");

    const size_t index_size = count * SHARD_ENTRY_BYTES;
    const uint64_t index_offset = size - sizeof footer - index_size;
    uint8_t *index = malloc(index_size + 1);
    Status status =
        index ? shard_read_at(fd, index, index_size, index_offset, err) : error_no_memory(err);
    if (status == OK && shard_checksum(index, index_size) != *checksum)
        status = error_set(err, ERR_FORMAT,
                           "the index is damaged (wrong checksum); convert or copy it again");
    if (status == OK) status = add_blocks(dataset, index, count, index_offset, version, err);
    free(index);
    return status;
}

static Status read_shard(Dataset *dataset, int fd, const ManifestFile *expected, Error *err) {
    struct stat file;
    if (fstat(fd, &file) != 0) return error_errno(err, "cannot read");
    if (!S_ISREG(file.st_mode))
        return error_set(err, ERR_IO, "a shard must be a file that can be read in any order");
    const uint64_t size = (uint64_t)file.st_size;
    if (expected && size != expected->bytes)
        return error_set(err, ERR_FORMAT,
                         "the shard has %" PRIu64 " bytes where the manifest promises %" PRIu64
                         "; convert or copy it again",
                         size, expected->bytes);
    uint64_t checksum = 0;
    TRY(read_index(dataset, fd, size, &checksum, err));
    if (expected && checksum != expected->checksum)
        return error_set(err, ERR_FORMAT,
                         "this is not the shard that the manifest lists (wrong checksum)");
    dataset->bytes += size;
    dataset->fingerprint = rng_mix(dataset->fingerprint + checksum);
    return OK;
}

/* `name` is what messages call it. */
static Status add_shard(Dataset *dataset, const char *path, const char *name,
                        const ManifestFile *expected, Error *err) {
    TRY(array_reserve(&dataset->files, &dataset->file_capacity, dataset->file_count + 1,
                      sizeof *dataset->files, err));
    if (!(dataset->files[dataset->file_count] = strdup(path))) return error_no_memory(err);
    dataset->file_count++;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_errno(
            err, expected ? "%s: cannot open this shard of the data set" : "%s: cannot open", name);
    const Status status = read_shard(dataset, fd, expected, err);
    close(fd);
    return error_prefix(err, status, "%s", name);
}

static Status add_folder(Dataset *dataset, Error *err) {
    TRY(manifest_read(dataset->path, &dataset->manifest, err));
    for (size_t i = 0; i < manifest_file_count(dataset->manifest); i++) {
        const ManifestFile file = manifest_file(dataset->manifest, i);
        Path path;
        TRY(path_format(&path, err, "%s/%s", dataset->path, file.name));
        TRY(add_shard(dataset, path.text, path.text, &file, err));
    }
    return OK;
}

/* The index is at the end and blocks are read in any order, so a pipe has to be copied. */
static Status add_standard_input(Dataset *dataset, Error *err) {
    if (isatty(STDIN_FILENO)) return error_set(err, ERR_USAGE, "no shard to read: pipe one in");
    TRY(scratch_file_open(NULL, &dataset->spool, err));
    char bytes[1 << 14];
    for (size_t size; !ferror(dataset->spool) && (size = fread(bytes, 1, sizeof bytes, stdin)) > 0;)
        fwrite(bytes, 1, size, dataset->spool);
    if (ferror(stdin) || ferror(dataset->spool) || fflush(dataset->spool) != 0)
        return error_errno(err, "cannot copy standard input to a temporary file");
    Path path;
    TRY(path_format(&path, err, "/proc/self/fd/%d", fileno(dataset->spool)));
    return add_shard(dataset, path.text, dataset->path, NULL, err);
}

Status dataset_open(const char *path, Dataset **out, Error *err) {
    Dataset *dataset = calloc(1, sizeof *dataset);
    Status status;
    const bool is_stdin = strcmp(path, "-") == 0;
    if (!dataset || !(dataset->path = strdup(is_stdin ? "standard input" : path)))
        status = error_no_memory(err);
    else if (is_stdin)
        status = add_standard_input(dataset, err);
    else
        status = path_is_dir(path) ? add_folder(dataset, err)
                                   : add_shard(dataset, path, path, NULL, err);
    if (status != OK) dataset_close(dataset);
    *out = status == OK ? dataset : NULL;
    return status;
}

void dataset_close(Dataset *dataset) {
    if (!dataset) return;
    for (size_t i = 0; i < dataset->file_count; i++) free(dataset->files[i]);
    free(dataset->files);
    free(dataset->blocks);
    json_decref(dataset->manifest);
    if (dataset->spool) fclose(dataset->spool);
    free(dataset->path);
    free(dataset);
}

const char *dataset_path(const Dataset *dataset) { return dataset->path; }
DatasetCounts dataset_counts(const Dataset *dataset, Split split) { return dataset->counts[split]; }
uint64_t dataset_fingerprint(const Dataset *dataset) { return dataset->fingerprint; }
bool dataset_has_identities(const Dataset *dataset) { return !dataset->lacks_identities; }
const json_t *dataset_manifest(const Dataset *dataset) { return dataset->manifest; }
size_t dataset_block_count(const Dataset *dataset) { return dataset->block_count; }
const BlockPlace *dataset_block(const Dataset *dataset, size_t index) {
    return &dataset->blocks[index];
}
const char *dataset_file_path(const Dataset *dataset, size_t file) { return dataset->files[file]; }
size_t dataset_file_count(const Dataset *dataset) { return dataset->file_count; }
uint64_t dataset_bytes(const Dataset *dataset) { return dataset->bytes; }
