#include "pgn2bin/sink.h"

#include <string.h>
#include <unistd.h>

#include "base/rng.h"
#include "shard/format.h"

Status sink_open(Sink *sink, const SinkOptions *options, bool force, Error *err) {
    const bool to_stdout = strcmp(options->out, "-") == 0;
    sink->report = to_stdout ? stderr : stdout;
    sink->balance = (Balance){(size_t)options->balance, (int)options->band};
    if (to_stdout && isatty(STDOUT_FILENO))
        return error_set(err, ERR_USAGE, "-o - would write a shard to the terminal; redirect it");
    const size_t dedupe_mib =
        options->dedupe_mib ? (size_t)options->dedupe_mib : DEDUPE_DEFAULT_MIB;
    if (options->dedupe || options->dedupe_mib)
        TRY(dedupe_open(&sink->dedupe, dedupe_mib * MIB, err));
    const uint64_t shard_bytes =
        options->shard_mib ? (uint64_t)options->shard_mib * MIB : SHARD_DEFAULT_BYTES;
    TRY(shard_writer_open(options->out, force ? FOLDER_REPLACE : FOLDER_NEW, shard_bytes,
                          &sink->writer, err));
    const bool holds_back = sink->dedupe.marks || sink->balance.quota;
    return holds_back ? spool_open(to_stdout ? NULL : options->out, &sink->spool, err) : OK;
}

void sink_close(Sink *sink) {
    spool_close(sink->spool);
    shard_writer_close(sink->writer);
    dedupe_close(&sink->dedupe);
    balance_free(&sink->balance);
    splitter_close(&sink->splitter);
}

static Status write_game(Sink *sink, const StoredGame *game, const Judgement *judgement,
                         Error *err) {
    Summary *summary = &sink->summary;
    summary_count_ratings(summary, &game->info);
    summary->evals_dropped += judgement->evals_dropped;
    summary->results_dropped += judgement->result_dropped;
    summary->results_corrected += judgement->result_corrected;
    return shard_writer_add(sink->writer, (Split)judgement->split, game, err);
}

/* Whether a copy may add to the first, and is unlike the copies before it. */
static bool is_worth_holding(Sink *sink, const StoredGame *copy, uint64_t hash) {
    const uint8_t *const streams[] = {copy->evals, copy->best, copy->hidden, copy->visits};
    const size_t sizes[] = {2 * copy->positions, 2 * copy->positions, copy->positions,
                            copy->visit_bytes};
    bool may_add = sink->has_hidden;
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        hash = rng_mix(hash + (streams[i] ? shard_checksum(streams[i], sizes[i]) : i));
        may_add |= streams[i] != NULL;
    }
    return may_add && !dedupe_seen(&sink->dedupe, hash);
}

static Status draw(Sink *sink, const StoredGame *game, SpooledGame *entry, Fate *fate, Error *err) {
    Rng rng = rng_seeded(sink->splitter.seed, entry->judgement.hash ^ game_id_hash(&game->id));
    bool is_drawn = false;
    entry->rank = rng_next(&rng);
    if (game->info.elo[WHITE] == ELO_UNKNOWN || game->info.elo[BLACK] == ELO_UNKNOWN)
        *fate = FATE_ELO;
    else
        TRY(balance_offer(&sink->balance, &game->info, entry->rank, &is_drawn, err));
    if (*fate == FATE_KEPT && !is_drawn) *fate = FATE_BALANCE;
    return OK;
}

Status sink_add(Sink *sink, const StoredGame *game, Judgement judgement, Error *err) {
    Split split = (Split)judgement.split;
    Fate fate = FATE_KEPT;
    TRY(splitter_place(&sink->splitter, game, judgement.hash, &split, &fate, err));
    judgement.split = (uint8_t)split;
    SpooledGame entry = {judgement};
    if (fate == FATE_KEPT && dedupe_seen(&sink->dedupe, judgement.hash)) {
        fate = FATE_DUPLICATE;
        entry.is_copy = is_worth_holding(sink, game, judgement.hash);
    }
    if (fate == FATE_KEPT && sink->balance.quota) TRY(draw(sink, game, &entry, &fate, err));
    sink->summary.games[fate]++;
    sink->has_hidden |= game->hidden != NULL;
    if (fate != FATE_KEPT && !entry.is_copy) return OK;
    return sink->spool ? spool_add(sink->spool, entry, game, err)
                       : write_game(sink, game, &judgement, err);
}

static Status write_held_games(Sink *sink, Error *err) {
    for (;;) {
        SpooledGame entry;
        StoredGame game;
        bool found;
        TRY(spool_next(sink->spool, &entry, &game, &found, err));
        if (!found) return OK;
        if (!sink->balance.quota || balance_keeps(&sink->balance, &game.info, entry.rank)) {
            TRY(write_game(sink, &game, &entry.judgement, err));
        } else {
            sink->summary.games[FATE_KEPT]--;
            sink->summary.games[FATE_BALANCE]++;
        }
    }
}

static Status commit(Sink *sink, json_t *origin, Error *err) {
    Summary *summary = &sink->summary;
    if (sink->spool) TRY(write_held_games(sink, err));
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
