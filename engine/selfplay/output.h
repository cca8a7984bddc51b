/* output.h: where self-play's games end up: a PGN file or a data set. */
#pragma once
#include "shard/writer.h"

typedef struct {
    const char *path, *player; /* The player's name is for PGN's tags. */
    double val_fraction;
    json_t *origin; /* For a data set's manifest. */
} OutputOptions;

typedef struct {
    OutputOptions options;
    ShardWriter *shards; /* Or else: */
    AtomicFile file;
    GameRecord *record;
    Buffer text;
    int64_t games, positions, outcomes[OUTCOME_BLACK_WINS + 1];
} SelfplayOutput;

/* Standard output, a pipe or a device, which takes each game as it ends and cannot be resumed. */
bool output_is_stream(const char *path);
/* Fails where output_open would, or if it would replace something and may not. */
MUST_CHECK Status output_check(const char *path, bool may_replace, Error *err);

/* What is at the path stays until output_commit. Close it even if this fails. */
MUST_CHECK Status output_open(SelfplayOutput *output, OutputOptions options, Error *err);
MUST_CHECK Status output_add(SelfplayOutput *output, const StoredGame *game, Error *err);
MUST_CHECK Status output_commit(SelfplayOutput *output, Error *err);
void output_close(SelfplayOutput *output); /* The counts stay. */
