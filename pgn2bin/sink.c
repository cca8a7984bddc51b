#include "pgn2bin/sink.h"

#include <string.h>
#include <unistd.h>

Status sink_open(Sink *sink, const SinkOptions *options, bool force, Error *err) {
    const bool to_stdout = strcmp(options->out, "-") == 0;
    *sink = (Sink){.report = to_stdout ? stderr : stdout};
    if (to_stdout && isatty(STDOUT_FILENO))
        return error_set(err, ERR_USAGE, "-o - would write a shard to the terminal; redirect it");
    const size_t dedupe_mib =
        options->dedupe_mib ? (size_t)options->dedupe_mib : DEDUPE_DEFAULT_MIB;
    if (options->dedupe || options->dedupe_mib)
        TRY(dedupe_open(&sink->dedupe, dedupe_mib * MIB, err));
    return shard_writer_open(options->out, force ? FOLDER_REPLACE : FOLDER_NEW,
                             options->shard_mib ? (uint64_t)options->shard_mib * MIB
                                                : SHARD_DEFAULT_BYTES,
                             &sink->writer, err);
}

void sink_close(Sink *sink) {
    shard_writer_close(sink->writer);
    dedupe_close(&sink->dedupe);
}

Status sink_add(Sink *sink, Split split, const StoredGame *game, uint64_t hash, Error *err) {
    const Fate fate = dedupe_seen(&sink->dedupe, hash) ? FATE_DUPLICATE : FATE_KEPT;
    sink->summary.games[fate]++;
    if (fate != FATE_KEPT) return OK;
    summary_count_ratings(&sink->summary, &game->info);
    return shard_writer_add(sink->writer, split, game, err);
}

static Status commit(Sink *sink, json_t *origin, Error *err) {
    Summary *summary = &sink->summary;
    if (summary->games[FATE_KEPT] == 0) return summary_nothing_kept(summary, err);
    json_t *report = summary_to_json(summary);
    static const char *const kept_keys[] = {"games_read", "skipped", "ratings"};
    for (size_t i = 0; i < COUNT_OF(kept_keys); i++)
        json_object_set(origin, kept_keys[i], json_object_get(report, kept_keys[i]));
    json_object_set_new(origin, "dedupe", json_boolean(sink->dedupe.marks));
    json_decref(report);
    TRY(shard_writer_commit(sink->writer, true, origin, err));
    summary->train = shard_writer_counts(sink->writer, SPLIT_TRAIN);
    summary->val = shard_writer_counts(sink->writer, SPLIT_VAL);
    summary->bytes_out = shard_writer_bytes(sink->writer);
    return OK;
}

Status sink_finish(Sink *sink, json_t *origin, bool as_json, Error *err) {
    const Status status = commit(sink, origin, err);
    json_decref(origin);
    /* A script still learns from the JSON why nothing was kept. */
    if (status == OK || (as_json && sink->summary.games[FATE_KEPT] == 0))
        TRY(summary_print(&sink->summary, sink->report, as_json, status == OK ? err : NULL));
    return status;
}
