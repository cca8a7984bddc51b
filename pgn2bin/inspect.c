/* The commands info and verify. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/progress.h"
#include "pgn2bin/commands.h"
#include "shard/block.h"
#include "shard/manifest.h"

static bool is_complete(const Dataset *dataset) {
    return !json_is_false(json_object_get(dataset_manifest(dataset), "complete"));
}

static Status print_json(const Dataset *dataset, Error *err) {
    char fingerprint[17];
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64, dataset_fingerprint(dataset));
    json_t *all = dataset_counts_to_json(dataset_counts(dataset, SPLIT_ALL));
    json_object_update_new(
        all, json_pack("{s:o, s:o, s:I, s:I, s:s, s:b, s:O*}", "train",
                       dataset_counts_to_json(dataset_counts(dataset, SPLIT_TRAIN)), "val",
                       dataset_counts_to_json(dataset_counts(dataset, SPLIT_VAL)), "shards",
                       (json_int_t)dataset_file_count(dataset), "bytes",
                       (json_int_t)dataset_bytes(dataset), "fingerprint", fingerprint, "complete",
                       is_complete(dataset), "origin",
                       json_object_get(dataset_manifest(dataset), "origin")));
    return json_print_line(stdout, all, err);
}

static void print_table(const Dataset *dataset) {
    printf("%-6s %12s %14s %14s %14s %14s %14s\n", "Split", "Games", "Positions", "With result",
           "With eval", "With best", "With visits");
    for (Split split = SPLIT_TRAIN; split <= SPLIT_ALL; split++) {
        const DatasetCounts counts = dataset_counts(dataset, split);
        printf("%-6s %12" PRIu64 " %14" PRIu64 " %14" PRIu64 " %14" PRIu64 " %14" PRIu64
               " %14" PRIu64 "\n",
               split_name(split), counts.games, counts.positions, counts.results, counts.evals,
               counts.best_moves, counts.visits);
    }
    const uint64_t positions = dataset_counts(dataset, SPLIT_ALL).positions,
                   bytes = dataset_bytes(dataset);
    printf("\nShards       %zu, of %" PRIu64 " bytes (%.2f a position)\n",
           dataset_file_count(dataset), bytes, (double)bytes / (double)MAX(positions, 1));
    printf("Fingerprint  %016" PRIx64 "\n", dataset_fingerprint(dataset));
    const json_t *origin = json_object_get(dataset_manifest(dataset), "origin");
    const json_t *filters = json_object_get(origin, "filters"),
                 *settings = json_object_get(origin, "settings");
    if (json_object_size(filters) + json_object_size(settings) > 0) {
        fputs(filters ? "Filters      " : "Labels       ", stdout);
        json_dumpf(filters ? filters : settings, stdout, 0);
        putchar('\n');
    }
    if (!is_complete(dataset)) puts("Unfinished: its label command adds the rest.");
}

static Status run_info(Invocation *call, Error *err) {
    Dataset *dataset;
    TRY(dataset_open(call->operands[0], &dataset, err));
    const Status status = call->json ? print_json(dataset, err) : OK;
    if (!call->json) print_table(dataset);
    dataset_close(dataset);
    return status;
}

typedef struct {
    Block block;
    GameRecord record;
    DatasetCounts counts[2];
} Verification;

static Status verify_block(Verification *work, const Dataset *dataset, size_t index, Error *err) {
    Block *block = &work->block;
    DatasetCounts counts = {0};
    TRY(block_load(block, dataset, index, err));
    while (block_has_game(block)) {
        StoredGame game;
        TRY(block_next_game(block, &game, err));
        if (!stored_game_to_record(&game, &work->record))
            return block_damaged(block, "a game holds an illegal move or position", err);
        dataset_counts_add(&counts, stored_game_counts(&game));
    }
    dataset_counts_add(&work->counts[block->place->split], counts);
    return counts.positions == block->place->positions
               ? OK
               : block_damaged(block, "its index entry miscounts it", err);
}

static Status check_counts(const Dataset *dataset, Split split, DatasetCounts found, Error *err) {
    const DatasetCounts indexed = dataset_counts(dataset, split);
    const json_t *manifest = dataset_manifest(dataset);
    json_t *expected = dataset_counts_to_json(found);
    const bool manifest_agrees =
        !manifest || json_equal(expected, json_object_get(json_object_get(manifest, "counts"),
                                                          split_name(split)));
    json_decref(expected);
    if (manifest_agrees && memcmp(&indexed, &found, sizeof found) == 0) return OK;
    return error_set(
        err, ERR_FORMAT, "%s: the counts of the %s split in the %s do not match its games",
        dataset_path(dataset), split_name(split), manifest_agrees ? "index" : "manifest");
}

static Status verify(const Dataset *dataset, Error *err) {
    Verification *work = calloc(1, sizeof *work);
    if (!work) return error_no_memory(err);
    Progress progress =
        progress_start("Verifying", "blocks", 0, (double)dataset_block_count(dataset));
    Status status = OK;
    for (size_t i = 0; i < dataset_block_count(dataset) && status == OK; i++) {
        status = verify_block(work, dataset, i, err);
        progress_update(&progress, (double)i + 1, NULL);
    }
    progress_finish(&progress);
    for (Split split = SPLIT_TRAIN; split <= SPLIT_VAL && status == OK; split++)
        status = check_counts(dataset, split, work->counts[split], err);
    free(work);
    return status;
}

static Status run_verify(Invocation *call, Error *err) {
    Dataset *dataset;
    TRY(dataset_open(call->operands[0], &dataset, err));
    Status status = verify(dataset, err);
    const DatasetCounts counts = dataset_counts(dataset, SPLIT_ALL);
    if (status == OK && call->json)
        status = print_json(dataset, err);
    else if (status == OK)
        printf("%s is sound: %" PRIu64 " games, %" PRIu64 " positions\n", dataset_path(dataset),
               counts.games, counts.positions);
    dataset_close(dataset);
    return status;
}

const Command command_info = {
    .name = "info",
    .synopsis = "DIR",
    .summary = "Show what a data set, or a single shard, holds",
    .example = "plykiln-pgn2bin info shards",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_info,
};

const Command command_verify = {
    .name = "verify",
    .synopsis = "DIR",
    .summary = "Check every checksum and count, and that every move is legal",
    .example = "plykiln-pgn2bin verify shards",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_verify,
};
