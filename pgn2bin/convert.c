/* The commands that make a data set: converting, and merge. */
#include <stdlib.h>

#include "base/pipeline.h"
#include "base/progress.h"
#include "pgn2bin/commands.h"
#include "pgn2bin/formats/columns.h"
#include "pgn2bin/formats/input_files.h"
#include "pgn2bin/sink.h"
#include "pgn2bin/tally.h"
#include "shard/manifest.h"

/* More only wait for the input, and cost memory. */
enum { DEFAULT_MAX_THREADS = 16 };

static struct {
    SinkOptions sink;
    ReadOptions read;
    Filter filter;
    int64_t max_games;
    double val_fraction;
    int split_by;
    bool has_val_fraction, has_split_by, has_band, strict;
} args = {.sink.band = 100,
          .read = {.format = -1, .pawn_value = 100},
          .filter.sample = 1,
          .val_fraction = 0.01};

static const char *const split_by_names[] = {"game", "player", NULL};

typedef struct {
    InputFiles files;
    ParseThread *workers;
    Sink sink;
    InputTally tally;
    Progress progress;
} Conversion;

static Status take(void *context, void *job, bool *found, Error *err) {
    return input_files_take(&((Conversion *)context)->files, job, found, err);
}

static Status work(void *context, int thread, void *job, Error *err) {
    ParseThread *worker = &((Conversion *)context)->workers[thread];
    worker->filter = &args.filter;
    worker->options = &args.read;
    return batch_parse(job, worker, err);
}

static void release(void *job) { input_batch_free(job); }

static Status commit(void *context, void *job, bool *stop, Error *err) {
    Conversion *run = context;
    const InputBatch *batch = job;
    Summary *summary = &run->sink.summary;
    const Judgement *judgements = (const Judgement *)batch->judgements.data;
    const uint8_t *bytes = (const uint8_t *)buffer_text(&batch->games),
                  *end = bytes + batch->games.size;
    tally_begin_batch(&run->tally, batch);
    for (size_t i = 0; i < batch->judgements.size / sizeof *judgements && !*stop; i++) {
        StoredGame game;
        TRY(tally_game(&run->tally, batch, i, err));
        if (judgements[i].fate != FATE_KEPT ||
            !stored_game_parse(bytes, (size_t)(end - bytes), &game))
            continue;
        bytes += game.size;
        if (!game.id.number && !game.id.text[0]) game.id.number = run->tally.games;
        TRY(sink_add(&run->sink, &game, judgements[i], err));
        *stop = args.max_games > 0 && summary->games[FATE_KEPT] == (uint64_t)args.max_games;
    }
    if (progress_due(&run->progress))
        progress_update(&run->progress, (double)batch->bytes_done,
                        tally_describe(&run->tally).text);
    return *stop ? OK : tally_end_batch(&run->tally, batch, err);
}

static json_t *describe(const Conversion *run, const char *command) {
    const Splitter *splitter = &run->sink.splitter;
    json_t *filters = filter_to_json(&args.filter), *parts = json_array();
    if (args.max_games > 0) json_object_set_new(filters, "max_games", json_integer(args.max_games));
    if (args.sink.balance > 0)
        json_object_update_new(filters,
                               json_pack("{s:I, s:I}", "balance", (json_int_t)args.sink.balance,
                                         "band", (json_int_t)args.sink.band));
    json_t *origin =
        json_pack("{s:s, s:o, s:I, s:s}", "command", command, "filters", filters, "seed",
                  (json_int_t)splitter->seed, "split_by", split_by_names[splitter->by]);
    if (splitter->is_afresh)
        json_object_set_new(origin, "val_fraction", json_real(args.val_fraction));
    for (int i = 0; i < run->files.count; i++) {
        if (!run->files.datasets[i]) continue;
        json_t *part = json_object_get(dataset_manifest(run->files.datasets[i]), "origin");
        json_array_append(parts, part ? part : json_null());
    }
    if (json_array_size(parts) > 0) json_object_set(origin, "parts", parts);
    json_decref(parts);
    return origin;
}

static Status check_identities(const InputFiles *files, Error *err) {
    const char *option = args.split_by == SPLIT_BY_PLAYER ? "--split-by player"
                         : args.filter.players.count > 0  ? "--player"
                         : args.filter.no_bots            ? "--no-bots"
                                                          : NULL;
    for (int i = 0; option && i < files->count; i++)
        if (files->datasets[i] && !dataset_has_identities(files->datasets[i]))
            return error_set(
                err, ERR_UNSUPPORTED,
                "%s: shard format 1 keeps no players, which %s needs; convert the games again",
                dataset_path(files->datasets[i]), option);
    return OK;
}

static Status convert(Conversion *run, const Invocation *call, bool is_merge, Error *err) {
    InputFiles *files = &run->files;
    if (args.has_band && args.sink.balance == 0)
        return error_set(err, ERR_USAGE, "--band needs --balance");
    TRY(columns_check_options(&args.read.columns, err));
    TRY(filter_prepare(&args.filter, call->seed, err));
    TRY(input_files_check(files, is_merge, err));
    TRY(check_identities(files, err));
    const bool is_afresh =
        args.has_val_fraction || args.has_split_by || files->dataset_count < files->count;
    run->sink.splitter =
        (Splitter){is_afresh, (SplitBy)args.split_by, args.val_fraction, call->seed};
    TRY(splitter_open(&run->sink.splitter, files->datasets, files->count, err));
    TRY(sink_open(&run->sink, &args.sink, call->force, err));
    run->tally = (InputTally){&run->sink.summary, args.strict};
    run->progress =
        progress_start(is_merge ? "Merging" : "Converting", "bytes", 0, (double)files->total_bytes);
    const Pipeline pipeline = {run,    files->threads, sizeof(InputBatch), take, work,
                               commit, release};
    const Status status = pipeline_run(&pipeline, err);
    progress_finish(&run->progress);
    TRY(status);
    return sink_finish(&run->sink, describe(run, is_merge ? "merge" : "convert"), call->json, err);
}

static Status run_conversion(const Invocation *call, bool is_merge, Error *err) {
    static char *const standard_input[] = {"-"};
    const int threads =
        call->threads_given ? call->threads : MIN(call->threads, DEFAULT_MAX_THREADS);
    Conversion run = {
        .files = {call->operand_count > 0 ? call->operands : standard_input,
                  MAX(call->operand_count, 1), threads, &args.read},
        .workers = calloc((size_t)threads, sizeof(ParseThread)),
    };
    if (!run.workers) return error_no_memory(err);
    const Status status = convert(&run, call, is_merge, err);
    sink_close(&run.sink);
    input_files_close(&run.files);
    for (int i = 0; i < threads; i++) worker_free(&run.workers[i]);
    free(run.workers);
    return status;
}

static Status run_convert(Invocation *call, Error *err) { return run_conversion(call, false, err); }
static Status run_merge(Invocation *call, Error *err) { return run_conversion(call, true, err); }

/* Each of these follows its enum, whose 0 is "unstated". */
static const char *const unit_names[] = {"auto", "cp", "pawns", NULL};
static const char *const side_names[] = {"auto", "white", "mover", NULL};
static const char *const zero_names[] = {"auto", "loss", "draw", NULL};

static const Option options[] = {
    {"out", 'o', "DIR", "The data set to write; - is one shard on standard output",
     OPTION_TEXT(&args.sink.out), .required = true},
    {"val-fraction", 0, "F", "Share of the games set aside for validation (default 0.01)",
     OPTION_REAL(&args.val_fraction, 0, 1), .given = &args.has_val_fraction},
    {"split-by", 0, NULL, "What never lies in both splits (default game)",
     OPTION_CHOICE(&args.split_by, split_by_names), .given = &args.has_split_by},
    {"strict", 0, NULL, "Fail at the first damaged game or unread label",
     OPTION_FLAG(&args.strict)},
    {"shard-size", 0, "MIB", "Start a new shard at this size (default 256)",
     OPTION_INT(&args.sink.shard_mib, 1, 1 << 16)},
    FILTER_OPTIONS(&args.filter),
    POSITION_FILTER_OPTIONS(&args.filter.positions),
    {"max-games", 0, "N", "Stop once this many games are kept",
     OPTION_INT(&args.max_games, 1, 1e15)},
    {"balance", 0, "N", "Draw at most this many games from each band of mean rating",
     OPTION_INT(&args.sink.balance, 1, 1e15)},
    {"band", 0, "W", "The width of those bands (default 100)",
     OPTION_INT(&args.sink.band, 1, 10000), .given = &args.has_band},
    {"dedupe", 0, NULL, "Keep one of games with the same start and moves, with all their labels",
     OPTION_FLAG(&args.sink.dedupe)},
    {"dedupe-memory", 0, "MIB", "Memory for --dedupe, at 200,000 games a MiB (default 64)",
     OPTION_INT(&args.sink.dedupe_mib, 1, 1 << 20)},
    {"format", 0, NULL, "Of the input files, if their content does not tell",
     OPTION_CHOICE(&args.read.format, format_names)},
    {"column", 0, "ROLE=NAME", "What a table's column holds, as in eval=sf; may be repeated",
     OPTION_LIST(&args.read.columns)},
    {"eval-unit", 0, NULL, "The unit of evals, where a file leaves it open",
     OPTION_CHOICE(&args.read.evals.unit, unit_names)},
    {"eval-side", 0, NULL, "Whose side they are from, likewise",
     OPTION_CHOICE(&args.read.evals.side, side_names)},
    {"result-zero", 0, NULL, "What 0 is among a table's results",
     OPTION_CHOICE(&args.read.result_zero, zero_names)},
    {"result-side", 0, NULL, "Whose side those numbers are from",
     OPTION_CHOICE(&args.read.result_side, side_names)},
    {"pawn-value", 0, "N", "A pawn in Stockfish's and bullet's scores (default 100)",
     OPTION_INT(&args.read.pawn_value, 10, 1000)},
    {0},
};

const Command command_convert = {
    .synopsis = "[FILE...] -o DIR",
    .summary = "Convert games to a data set",
    .details = "Reads PGN, CSV, EPD, Lichess's evaluations, the training data of Stockfish, bullet "
               "and lc0,\n"
               "and data sets, plain, compressed or in an archive, telling them apart by content. "
               "With no\n"
               "FILE it reads standard input.",
    .example = "plykiln-pgn2bin games.pgn.zst --min-elo 2000 --speed blitz,rapid -o shards\n"
               "cat *.pgn | plykiln-pgn2bin --dedupe -o shards",
    .options = options,
    .max_operands = OPERANDS_ANY,
    .run = run_convert,
};

const Command command_merge = {
    .name = "merge",
    .synopsis = "DIR... -o DIR",
    .summary = "Join or filter data sets, or single shards",
    .details =
        "Every game stays in its split, and its copies follow it there, unless --val-fraction or\n"
        "--split-by asks for a fresh split.",
    .example = "plykiln-pgn2bin merge months/2025-10 months/2025-11 --dedupe -o autumn\n"
               "plykiln-pgn2bin merge autumn --skip-plies 10 --balance 50000 -o balanced",
    .options = options,
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .may_replace_operand = true,
    .run = run_merge,
};
