#include <stdlib.h>

#include "base/progress.h"
#include "pgn2bin/commands.h"
#include "pgn2bin/sink.h"
#include "shard/manifest.h"
#include "shard/reader.h"

static SinkOptions args;

static Status copy_games(Sink *sink, ShardReader *reader, Progress *progress, Error *err) {
    for (uint64_t count = 0;; count++) {
        StoredGame game;
        bool found;
        TRY(shard_read_stored(reader, &game, &found, err));
        if (!found) return OK;
        TRY(sink_add(sink, shard_reader_split(reader), &game, stored_game_hash(&game), err));
        if (count % 4096 == 0)
            progress_update(progress, (double)summary_games_read(&sink->summary), NULL);
    }
}

static json_t *describe(Dataset *const *parts, int count) {
    json_t *origins = json_array();
    for (int i = 0; i < count; i++) {
        json_t *origin = json_object_get(dataset_manifest(parts[i]), "origin");
        json_array_append(origins, origin ? origin : json_null());
    }
    return json_pack("{s:s, s:o}", "command", "merge", "parts", origins);
}

static Status merge(Sink *sink, Dataset **parts, const Invocation *call, Error *err) {
    uint64_t games = 0;
    for (int i = 0; i < call->operand_count; i++) {
        TRY(dataset_open(call->operands[i], &parts[i], err));
        games += dataset_counts(parts[i], SPLIT_ALL).games;
    }
    TRY(sink_open(sink, &args, call->force, err));
    Progress progress = progress_start("Merging", "games", 0, (double)games);
    Status status = OK;
    for (int i = 0; i < call->operand_count && status == OK; i++) {
        ShardReader *reader;
        status = shard_reader_open(parts[i], SPLIT_ALL, &reader, err);
        if (status == OK) status = copy_games(sink, reader, &progress, err);
        shard_reader_close(reader);
    }
    progress_finish(&progress);
    TRY(status);
    return sink_finish(sink, describe(parts, call->operand_count), call->json, err);
}

static Status run_merge(Invocation *call, Error *err) {
    Dataset **parts = calloc((size_t)call->operand_count, sizeof *parts);
    if (!parts) return error_no_memory(err);
    Sink sink = {0};
    const Status status = merge(&sink, parts, call, err);
    sink_close(&sink);
    for (int i = 0; i < call->operand_count; i++) dataset_close(parts[i]);
    free(parts);
    return status;
}

static const Option options[] = {SINK_OPTIONS(&args), {0}};

const Command command_merge = {
    .name = "merge",
    .synopsis = "DIR... -o DIR",
    .summary = "Join data sets, or single shards, into one",
    .details = "Every game stays in its split.",
    .example = "plykiln-pgn2bin merge months/2025-10 months/2025-11 --dedupe -o autumn",
    .options = options,
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .may_replace_operand = true,
    .run = run_merge,
};
