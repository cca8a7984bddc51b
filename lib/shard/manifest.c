#include "shard/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "shard/format.h"

#define MANIFEST_MAX_BYTES (64 * MIB)

size_t manifest_file_count(const json_t *manifest) {
    return json_array_size(json_object_get(manifest, "files"));
}

static bool read_file(const json_t *manifest, size_t index, ManifestFile *file) {
    json_t *entry = json_array_get(json_object_get(manifest, "files"), index);
    json_int_t bytes;
    const char *checksum;
    if (json_unpack(entry, "{s:s, s:I, s:s}", "name", &file->name, "bytes", &bytes, "checksum",
                    &checksum))
        return false;
    char *end;
    file->bytes = (uint64_t)bytes;
    file->checksum = strtoull(checksum, &end, 16);
    return !*end && file->name[0] && !strchr(file->name, '/');
}

ManifestFile manifest_file(const json_t *manifest, size_t index) {
    ManifestFile file = {"", 0, 0};
    read_file(manifest, index, &file);
    return file;
}

static Status check(const json_t *manifest, Error *err) {
    const char *format = json_string_value(json_object_get(manifest, "format"));
    const json_int_t version = json_integer_value(json_object_get(manifest, "version"));
    if (!format || strcmp(format, MANIFEST_FORMAT) != 0 || version < 1)
        return error_set(err, ERR_FORMAT, "not the manifest of a plykiln data set");
    if (version > SHARD_VERSION)
        return error_set(err, ERR_UNSUPPORTED,
                         "format %lld is newer than this program's %d; upgrade plykiln",
                         (long long)version, SHARD_VERSION);
    if (!json_is_array(json_object_get(manifest, "files")))
        return error_set(err, ERR_FORMAT, "has no list of files");
    ManifestFile file;
    for (size_t i = 0; i < manifest_file_count(manifest); i++)
        if (!read_file(manifest, i, &file))
            return error_set(err, ERR_FORMAT, "entry %zu of \"files\" is damaged", i + 1);
    return OK;
}

Status manifest_read(const char *dir, json_t **out, Error *err) {
    Path path;
    *out = NULL;
    TRY(path_format(&path, err, "%s/" MANIFEST_NAME, dir));
    if (!path_exists(path.text))
        return error_set(err, ERR_IO,
                         "%s has no " MANIFEST_NAME ": it is not a data set, or its conversion did "
                         "not finish (plykiln-pgn2bin merge takes the finished .bin files)",
                         dir);
    TRY(json_read_file(path.text, MANIFEST_MAX_BYTES, out, err));
    const Status status = error_prefix(err, check(*out, err), "%s", path.text);
    if (status == OK) return OK;
    json_decref(*out);
    *out = NULL;
    return status;
}

json_t *manifest_file_to_json(ManifestFile file) {
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, file.checksum);
    return json_pack("{s:s, s:I, s:s}", "name", file.name, "bytes", (json_int_t)file.bytes,
                     "checksum", checksum);
}

json_t *dataset_counts_to_json(DatasetCounts counts) {
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "games", (json_int_t)counts.games,
                     "positions", (json_int_t)counts.positions, "moves", (json_int_t)counts.moves,
                     "evals", (json_int_t)counts.evals, "results", (json_int_t)counts.results,
                     "best_moves", (json_int_t)counts.best_moves, "visits",
                     (json_int_t)counts.visits);
}

Status manifest_write(const char *dir, json_t *files, const DatasetCounts counts[2],
                      bool is_complete, json_t *notes, Error *err) {
    Path path;
    TRY(path_format(&path, err, "%s/" MANIFEST_NAME, dir));
    return json_write_file(
        path.text,
        json_pack("{s:s, s:i, s:b, s:{s:o, s:o}, s:O*, s:O}", "format", MANIFEST_FORMAT, "version",
                  SHARD_VERSION, "complete", is_complete, "counts", "train",
                  dataset_counts_to_json(counts[SPLIT_TRAIN]), "val",
                  dataset_counts_to_json(counts[SPLIT_VAL]), "origin", notes, "files", files),
        err);
}
