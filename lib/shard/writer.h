/* writer.h: writes a data set. The bytes depend only on the games and their order. A shard gets its
 * name once it is whole, and the manifest comes last. A writer belongs to one thread at a time. */
#pragma once
#include "base/json.h"
#include "shard/folder.h"
#include "shard/game.h"

#define SHARD_DEFAULT_BYTES (256 * MIB)

typedef struct ShardWriter ShardWriter;

/* `path` is a folder, or "-" for one shard, holding both splits, on standard output.
 * FOLDER_CONTINUE adds to the data set that is there. A shard ends once it has `shard_bytes`. */
MUST_CHECK Status shard_writer_open(const char *path, FolderMode mode, uint64_t shard_bytes,
                                    ShardWriter **out, Error *err);
/* Drops what the last commit does not cover, except for finished shards. Accepts NULL. */
void shard_writer_close(ShardWriter *writer);

MUST_CHECK Status shard_writer_add(ShardWriter *writer, Split split, const StoredGame *game,
                                   Error *err);
/* Ends the open shards and writes the manifest, with `origin` (not released; may be NULL) in it.
 * Unless is_complete, more games and commits may follow; on standard output it then does nothing.
 */
MUST_CHECK Status shard_writer_commit(ShardWriter *writer, bool is_complete, json_t *origin,
                                      Error *err);

DatasetCounts shard_writer_counts(const ShardWriter *writer, Split split);
uint64_t shard_writer_bytes(const ShardWriter *writer); /* Of the shards, as of the last commit. */
