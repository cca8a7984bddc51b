/* sink.h: where converted and merged games go: past the check for duplicates, into a data set and
 * the closing summary. */
#pragma once
#include "base/options.h"
#include "pgn2bin/select/dedupe.h"
#include "pgn2bin/select/summary.h"
#include "shard/writer.h"

typedef struct {
    const char *out;
    bool dedupe;
    int64_t dedupe_mib, shard_mib;
} SinkOptions;

/* The rows of an option table that fill in *(to). */
#define SINK_OPTIONS(to)                                                                        \
    {"out",                                                                                     \
     'o',                                                                                       \
     "DIR",                                                                                     \
     "The data set to write; - is one shard on standard output",                                \
     OPTION_TEXT(&(to)->out),                                                                   \
     .required = true},                                                                         \
        {"dedupe", 0, NULL, "Keep only the first of games with the same start and moves",       \
         OPTION_FLAG(&(to)->dedupe)},                                                           \
        {"dedupe-memory", 0, "MIB", "Memory for --dedupe, at 200,000 games a MiB (default 64)", \
         OPTION_INT(&(to)->dedupe_mib, 1, 1 << 20)},                                            \
    {                                                                                           \
        "shard-size", 0, "MIB", "Start a new shard at this size (default 256)",                 \
            OPTION_INT(&(to)->shard_mib, 1, 1 << 16)                                            \
    }

typedef struct {
    ShardWriter *writer;
    Dedupe dedupe;
    Summary summary;
    FILE *report; /* Standard output, unless the shard goes there. */
} Sink;

/* Close it whether or not this succeeds. */
MUST_CHECK Status sink_open(Sink *sink, const SinkOptions *options, bool force, Error *err);
void sink_close(Sink *sink);
MUST_CHECK Status sink_add(Sink *sink, Split split, const StoredGame *game, uint64_t hash,
                           Error *err);
/* Writes the manifest, with `origin` (released) and the games' fates in it, and prints the summary.
 * Fails if no game was kept. */
MUST_CHECK Status sink_finish(Sink *sink, json_t *origin, bool as_json, Error *err);
