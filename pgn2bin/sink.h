/* sink.h: where games that passed the filter go: to a split, past the check for duplicates and the
 * balance, into a data set and the closing summary. */
#pragma once
#include "pgn2bin/select/balance.h"
#include "pgn2bin/select/dedupe.h"
#include "pgn2bin/select/split.h"
#include "pgn2bin/spool.h"
#include "shard/writer.h"

typedef struct {
    const char *out;
    bool dedupe;
    int64_t dedupe_mib, shard_mib, balance, band;
} SinkOptions;

/* Zero it, fill in the splitter and open that, and then open the sink. */
typedef struct {
    Splitter splitter;
    ShardWriter *writer;
    Dedupe dedupe;
    Balance balance;
    Spool *spool; /* For those two, as a later game may change what becomes of an earlier one. */
    bool has_hidden;
    Summary summary;
    FILE *report; /* Standard output, unless the shard goes there. */
} Sink;

/* Close it whether or not this succeeds. */
MUST_CHECK Status sink_open(Sink *sink, const SinkOptions *options, bool force, Error *err);
void sink_close(Sink *sink);
MUST_CHECK Status sink_add(Sink *sink, const StoredGame *game, Judgement judgement, Error *err);
/* Writes the manifest, with `origin` (released) and the games' fates in it, and prints the summary.
 * Fails if no game was kept. */
MUST_CHECK Status sink_finish(Sink *sink, json_t *origin, bool as_json, Error *err);
