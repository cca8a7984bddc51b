#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/progress.h"
#include "base/rng.h"
#include "pgn2bin/commands.h"
#include "pgn2bin/formats/input_files.h"
#include "pgn2bin/pipeline.h"
#include "pgn2bin/sink.h"

/* More only wait for the input, and cost memory. */
enum { DEFAULT_MAX_THREADS = 16 };

static struct {
    SinkOptions sink;
    int64_t max_games;
    double val_fraction;
    bool strict;
} args = {.val_fraction = 0.01};

typedef struct {
    InputFiles sources;
    Judge *judges;
    Sink sink;
    Progress progress;
    uint64_t seed;
    uint64_t first_line, games_before_input; /* Of the batch being committed. */
} Conversion;

static Status take(void *context, void *job, bool *found, Error *err) {
    return sources_take(&((Conversion *)context)->sources, job, found, err);
}

static Status work(void *context, int thread, void *job, Error *err) {
    Judge *judge = &((Conversion *)context)->judges[thread];
    judge->filter = &filter_of_options;
    return text_batch_judge(job, judge, err);
}

static void release(void *job) { text_batch_free(job); }

static Status count_skip(Conversion *run, const TextBatch *batch, const Judgement *judgement,
                         Error *err) {
    const bool is_among_first = run->sink.summary.games[judgement->fate]++ < NAMED_A_FATE;
    if (!judgement->message || !is_among_first) return OK;
    error_set(err, ERR_FORMAT, "%s", batch->messages.data + judgement->message - 1);
    if (!batch->is_table)
        error_prefix(err, ERR_FORMAT, "%s:%" PRIu64, batch->input_name,
                     run->first_line + judgement->line);
    if (args.strict && fate_is_damage(judgement->fate)) return ERR_FORMAT;
    log_warning("%s; skipped as %s", err->message, fate_name(judgement->fate));
    return OK;
}

static Status keep(Conversion *run, const TextBatch *batch, const Judgement *judgement,
                   size_t *offset, Error *err) {
    Summary *summary = &run->sink.summary;
    StoredGame game;
    stored_game_parse((const uint8_t *)batch->games.data + *offset, batch->games.size - *offset,
                      &game);
    *offset += game.size;
    if (!game.id.number && !game.id.text[0]) game.id.number = summary_games_read(summary) + 1;
    Rng rng = rng_seeded(run->seed, judgement->hash);
    const Split split = rng_uniform(&rng) < args.val_fraction ? SPLIT_VAL : SPLIT_TRAIN;
    const uint64_t kept_before = summary->games[FATE_KEPT];
    TRY(sink_add(&run->sink, split, &game, judgement->hash, err));
    if (summary->games[FATE_KEPT] == kept_before) return OK;
    summary->evals_dropped += judgement->evals_dropped;
    summary->results_corrected += judgement->result_corrected;
    return OK;
}

static Status end_input(const Conversion *run, const TextBatch *batch, Error *err) {
    const char *name = batch->input_name;
    if (batch->cut_short && args.strict)
        return error_set(err, ERR_FORMAT, "%s: the file is cut short", name);
    if (batch->cut_short)
        log_warning("%s: the file is cut short; its complete games were read", name);
    if (summary_games_read(&run->sink.summary) > run->games_before_input) return OK;
    error_set(err, ERR_FORMAT, "%s: holds no games; it is %s", name,
              batch->cut_short      ? "cut short before the first"
              : batch->is_table     ? "a table with no rows"
              : batch->starts_input ? "empty"
                                    : "text, but not PGN, CSV or EPD");
    if (batch->refusal.message[0]) *err = batch->refusal;
    if (args.strict || batch->is_only_input) return ERR_FORMAT;
    log_warning("%s", err->message);
    return OK;
}

static Status commit(void *context, void *job, bool *stop, Error *err) {
    Conversion *run = context;
    const TextBatch *batch = job;
    const Summary *summary = &run->sink.summary;
    if (batch->starts_input) run->games_before_input = summary_games_read(summary);
    run->first_line = (batch->starts_input ? 1 : run->first_line) + batch->lines_before;
    const Judgement *judgements = (const Judgement *)batch->judgements.data;
    for (size_t i = 0, offset = 0; i < batch->judgements.size / sizeof *judgements && !*stop; i++) {
        if (judgements[i].fate == FATE_KEPT)
            TRY(keep(run, batch, &judgements[i], &offset, err));
        else
            TRY(count_skip(run, batch, &judgements[i], err));
        *stop = args.max_games > 0 && summary->games[FATE_KEPT] == (uint64_t)args.max_games;
    }
    run->first_line += batch->lines;
    if (progress_due(&run->progress)) {
        char detail[64];
        snprintf(detail, sizeof detail, "%" PRIu64 " of %" PRIu64 " games kept",
                 summary->games[FATE_KEPT], summary_games_read(summary));
        progress_update(&run->progress, (double)batch->bytes_done, detail);
    }
    return batch->ends_input ? end_input(run, batch, err) : OK;
}

static json_t *describe(const Conversion *run) {
    json_t *filters = filter_to_json(&filter_of_options);
    if (args.max_games > 0) json_object_set_new(filters, "max_games", json_integer(args.max_games));
    return json_pack("{s:s, s:o, s:f, s:I}", "command", "convert", "filters", filters,
                     "val_fraction", args.val_fraction, "seed", (json_int_t)run->seed);
}

static Status convert(Conversion *run, const Invocation *call, Error *err) {
    uint64_t total_bytes;
    TRY(filter_prepare(&filter_of_options, err));
    TRY(sources_check(&run->sources, &total_bytes, err));
    TRY(sink_open(&run->sink, &args.sink, call->force, err));
    run->progress = progress_start("Converting", "bytes", 0, (double)total_bytes);
    const Pipeline pipeline = {run,    run->sources.threads, sizeof(TextBatch), take, work, commit,
                               release};
    const Status status = pipeline_run(&pipeline, err);
    progress_finish(&run->progress);
    TRY(status);
    return sink_finish(&run->sink, describe(run), call->json, err);
}

static Status run_convert(Invocation *call, Error *err) {
    static char *const standard_input[] = {"-"};
    const int threads =
        call->threads_given ? call->threads : MIN(call->threads, DEFAULT_MAX_THREADS);
    Conversion run = {
        .sources = {call->operand_count > 0 ? call->operands : standard_input,
                    MAX(call->operand_count, 1), threads},
        .judges = calloc((size_t)threads, sizeof(Judge)),
        .seed = call->seed,
    };
    if (!run.judges) return error_no_memory(err);
    const Status status = convert(&run, call, err);
    sink_close(&run.sink);
    sources_close(&run.sources);
    for (int i = 0; i < threads; i++) judge_free(&run.judges[i]);
    free(run.judges);
    return status;
}

static const Option options[] = {
    SINK_OPTIONS(&args.sink),
    {"max-games", 0, "N", "Stop once this many games are kept",
     OPTION_INT(&args.max_games, 1, 1e15)},
    {"val-fraction", 0, "F", "Share of the games set aside for validation (default 0.01)",
     OPTION_REAL(&args.val_fraction, 0, 1)},
    {"strict", 0, NULL, "Fail at the first damaged game, instead of skipping it",
     OPTION_FLAG(&args.strict)},
    {0},
};

const Command command_convert = {
    .synopsis = "[FILE...] -o DIR",
    .summary = "Convert games to a data set",
    .details = "Reads PGN, CSV and EPD, plain or packed with zstd, gzip, bzip2 or zip, telling "
               "them apart by\n"
               "content. With no FILE it reads standard input.",
    .example = "plykiln-pgn2bin games.pgn.zst --min-elo 2000 --speed blitz,rapid -o shards\n"
               "cat *.pgn | plykiln-pgn2bin --dedupe -o shards",
    .options = options,
    .shared_options = filter_options,
    .max_operands = OPERANDS_ANY,
    .run = run_convert,
};
