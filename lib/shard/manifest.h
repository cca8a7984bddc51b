/* manifest.h: manifest.json, which lists the shards of a data set. */
#pragma once
#include <stdbool.h>

#include "base/json.h"
#include "shard/dataset.h"

typedef struct {
    const char *name; /* Lives as long as the manifest. */
    uint64_t bytes, checksum;
} ManifestFile;

/* Reads DIR/manifest.json and checks its version and its list of files. The caller releases *out.
 */
MUST_CHECK Status manifest_read(const char *dir, json_t **out, Error *err);
size_t manifest_file_count(const json_t *manifest);
ManifestFile manifest_file(const json_t *manifest, size_t index);

json_t *manifest_file_to_json(ManifestFile file);
json_t *dataset_counts_to_json(DatasetCounts counts);
/* `files` is an array of manifest_file_to_json(); `notes` may be NULL. Neither is released. */
MUST_CHECK Status manifest_write(const char *dir, json_t *files, const DatasetCounts counts[2],
                                 bool is_complete, json_t *notes, Error *err);

/* What a data set's manifest says; NULL for a single shard. It lives as long as the data set. */
const json_t *dataset_manifest(const Dataset *dataset);
