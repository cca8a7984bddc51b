/* dataset.h: an opened data set: a folder with manifest.json, or one shard file. It does not change
 * once open, so any number of loaders and readers, on any threads, may share it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

typedef enum { SPLIT_TRAIN, SPLIT_VAL, SPLIT_ALL } Split;

typedef struct {
    uint64_t games;
    uint64_t positions;                                 /* Those that readers deliver. */
    uint64_t moves, evals, results, best_moves, visits; /* How many of the positions have each. */
} DatasetCounts;

typedef struct Dataset Dataset;

/* Checks the manifest and every shard's size and index; blocks are checked as they are read. */
MUST_CHECK Status dataset_open(const char *path, Dataset **out, Error *err);
void dataset_close(Dataset *dataset); /* Accepts NULL. */

const char *dataset_path(const Dataset *dataset);
DatasetCounts dataset_counts(const Dataset *dataset, Split split);
/* Depends on the content alone, so a copied or moved data set keeps it. */
uint64_t dataset_fingerprint(const Dataset *dataset);
/* False for format 1, which keeps no players, and whose games are numbered as they are stored. */
bool dataset_has_identities(const Dataset *dataset);

extern const char *const split_names[]; /* By Split, and ending in NULL, as OPTION_CHOICE needs. */
const char *split_name(Split split);
