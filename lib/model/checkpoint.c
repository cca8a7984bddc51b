#include "model/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/memory.h"
#include "model/checkpoint_hdf5.h"

/* Our header is what HDF5 calls a user block, which its readers pass over. */
enum { VERSION_AT = 16, SIZE_AT = 24, CHECKSUM_AT = 32, HEADER_BYTES = 512 };
static const char MAGIC[VERSION_AT] = "plykiln-ckpt\r\n\x1a";

static void fill_header(uint8_t header[HEADER_BYTES], const void *image, size_t size) {
    memset(header, 0, HEADER_BYTES);
    memcpy(header, MAGIC, sizeof MAGIC);
    store_u32(header + VERSION_AT, CHECKPOINT_FORMAT_VERSION);
    store_u32(header + VERSION_AT + 4, ~(uint32_t)CHECKPOINT_FORMAT_VERSION);
    store_u64(header + SIZE_AT, size);
    store_u64(header + CHECKSUM_AT, XXH3_64bits(image, size));
}

static Status write_image(const void *image, size_t size, const char *path, Error *err) {
    uint8_t header[HEADER_BYTES];
    fill_header(header, image, size);
    AtomicFile file;
    TRY(atomic_file_open(&file, path, err));
    fwrite(header, 1, sizeof header, file.stream);
    fwrite(image, 1, size, file.stream);
    return atomic_file_commit(&file, err);
}

Status checkpoint_write(const Checkpoint *checkpoint, const char *path, Error *err) {
    return checkpoint_hdf5_encode(checkpoint, write_image, path, err);
}

static Status check_file(const char *bytes, size_t size, Error *err) {
    if (size == 0) return error_set(err, ERR_FORMAT, "the file is empty");
    if (memcmp(bytes, MAGIC, MIN(size, sizeof MAGIC)) != 0)
        return error_set(err, ERR_FORMAT, "not a plykiln checkpoint, or its start is damaged");
    if (size < HEADER_BYTES) return error_set(err, ERR_FORMAT, "the checkpoint is cut short");
    /* The complement tells a newer format, which must be left alone, from a damaged number. */
    const uint32_t version = load_u32(bytes + VERSION_AT);
    if (version > CHECKPOINT_FORMAT_VERSION && load_u32(bytes + VERSION_AT + 4) == ~version)
        return error_set(err, ERR_UNSUPPORTED,
                         "checkpoint format %" PRIu32 " is newer than this program's %d; upgrade "
                         "plykiln",
                         version, CHECKPOINT_FORMAT_VERSION);
    const uint64_t promised = load_u64(bytes + SIZE_AT);
    if (promised > size - HEADER_BYTES)
        return error_set(err, ERR_FORMAT,
                         "the checkpoint is cut short: %zu bytes follow a header that promises "
                         "%" PRIu64,
                         size - HEADER_BYTES, promised);
    uint8_t expected[HEADER_BYTES];
    fill_header(expected, bytes + HEADER_BYTES, size - HEADER_BYTES);
    if (memcmp(bytes, expected, HEADER_BYTES) != 0)
        return error_set(err, ERR_FORMAT, "the checkpoint is damaged: its checksum does not match");
    return OK;
}

Status checkpoint_read(const char *path, Checkpoint *out, Error *err) {
    *out = (Checkpoint){0};
    Buffer file = {0};
    Status status = file_read_all(path, memory_limit_bytes() / 2, &file, err);
    if (status == OK) status = error_prefix(err, check_file(file.data, file.size, err), "%s", path);
    if (status == OK)
        status = checkpoint_hdf5_decode(file.data + HEADER_BYTES, file.size - HEADER_BYTES, path,
                                        out, err);
    buffer_free(&file);
    if (status != OK) checkpoint_free(out);
    return status;
}

void checkpoint_free(Checkpoint *checkpoint) {
    config_free(checkpoint->config);
    free(checkpoint->state);
    for (int g = 0; g < CHECKPOINT_GROUP_COUNT; g++) weights_free(&checkpoint->groups[g]);
    *checkpoint = (Checkpoint){0};
}

static CheckpointGroup playing_group(const Checkpoint *checkpoint) {
    return checkpoint->groups[CHECKPOINT_EMA].count ? CHECKPOINT_EMA : CHECKPOINT_WEIGHTS;
}

const Weights *checkpoint_playing_weights(const Checkpoint *checkpoint) {
    return &checkpoint->groups[playing_group(checkpoint)];
}

static bool read_start(const char *path, char start[sizeof MAGIC]) {
    struct stat info;
    /* Looking into a pipe would take the bytes from its real reader. */
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    const bool complete = fread(start, sizeof MAGIC, 1, file) == 1;
    fclose(file);
    return complete;
}

static bool is_checkpoint(const char *path) {
    char start[sizeof MAGIC];
    return path_has_suffix(path, ".h5") ||
           (read_start(path, start) && memcmp(start, MAGIC, sizeof start) == 0);
}

bool checkpoint_or_net_is_file(const char *path) {
    if (is_checkpoint(path) || path_has_suffix(path, ".safetensors")) return true;
    if (path_has_suffix(path, ".pb.gz")) return true; /* lc0's, for which there is a message. */
    /* safetensors starts with a 64-bit length, and then the JSON object of that length. */
    char start[sizeof MAGIC];
    return read_start(path, start) && load_u32(start + 4) == 0 && start[8] == '{';
}

static Status refuse_folder(const char *path, Error *err) {
    if (!path_is_dir(path)) return OK;
    return error_set(err, ERR_IO, "%s is a folder; name a file in it, such as best.h5", path);
}

Status checkpoint_or_net_read(const char *path, Net **out, int64_t *step, Error *err) {
    *out = NULL;
    if (step) *step = -1;
    TRY(refuse_folder(path, err));
    if (!is_checkpoint(path)) return net_read(path, out, err);
    Checkpoint checkpoint;
    TRY(checkpoint_read(path, &checkpoint, err));
    if (step) *step = checkpoint.step;
    const Status status =
        net_create(checkpoint.config, checkpoint_playing_weights(&checkpoint), out, err);
    checkpoint_free(&checkpoint);
    return error_prefix(err, status, "%s", path);
}

Status checkpoint_or_net_read_weights(const char *path, Weights *out, Error *err) {
    *out = (Weights){0};
    TRY(refuse_folder(path, err));
    if (!is_checkpoint(path)) return net_read_training_weights(path, out, err);
    Checkpoint checkpoint;
    TRY(checkpoint_read(path, &checkpoint, err));
    Weights *playing = &checkpoint.groups[playing_group(&checkpoint)];
    *out = *playing;
    *playing = (Weights){0};
    checkpoint_free(&checkpoint);
    return OK;
}
