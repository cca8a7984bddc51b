#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/own_input.h"
#include "base/pipeline.h"
#include "base/progress.h"
#include "base/stop_signals.h"
#include "pgn2bin/commands.h"
#include "pgn2bin/label/labeller.h"
#include "shard/format.h"
#include "shard/manifest.h"
#include "shard/reader.h"
#include "shard/writer.h"

static struct {
    LabelSettings settings;
    const char *out;
    double save_every_s;
    bool has_depth;
} args = {.settings = {.timeout_s = 600, .fraction = 1}, .save_every_s = 120};

enum { REFUSALS_SHOWN = 10, MAX_REFUSED_PCT = 5 };

static atomic_bool interrupted;

/* Games of one split, as stored. The engine starts each batch afresh, which makes the labels the
 * same for any number of threads and any pattern of stops. */
typedef struct {
    Buffer games;
    Labelled labelled;
    Split split;
    uint64_t first_game, game_count;
} LabelBatch;

typedef struct {
    uint64_t seed;
    Dataset *source;
    ShardReader *reader;
    StoredGame next_game; /* Read ahead, to see where the split changes. */
    bool has_next_game;
    uint64_t games_taken, games_done, searches, lone, refused;
    Labeller **labellers;
    json_t *settings;
    ShardWriter *writer;
    bool writer_failed;
    Progress progress;
    double next_save_s;
} Labelling;

/* About a second of work: long beside clearing the engine, short beside what a stop may lose. */
static size_t batch_positions(const LabelSettings *settings) {
    const int64_t nodes =
        settings->nodes > 0 ? settings->nodes : (int64_t)16 << MIN(settings->depth, 20);
    return (size_t)CLAMP(1000000 / nodes, 1, 4096);
}

static Status read_next(Labelling *run, Error *err) {
    return shard_read_stored(run->reader, &run->next_game, &run->has_next_game, err);
}

static Status take(void *context, void *job, bool *found, Error *err) {
    Labelling *run = context;
    LabelBatch *batch = job;
    if (!(*found = run->has_next_game)) return OK;
    buffer_truncate(&batch->games, 0);
    batch->split = shard_reader_split(run->reader);
    batch->first_game = run->games_taken;
    size_t positions = 0;
    do {
        stored_game_append(&batch->games, &run->next_game);
        positions += run->next_game.positions;
        run->games_taken++;
        TRY(read_next(run, err));
    } while (run->has_next_game && positions < batch_positions(&args.settings) &&
             shard_reader_split(run->reader) == batch->split);
    batch->game_count = run->games_taken - batch->first_game;
    return buffer_status(&batch->games, err);
}

static bool next_in(const Buffer *games, size_t *offset, StoredGame *game) {
    if (*offset == games->size) return false;
    stored_game_parse((const uint8_t *)games->data + *offset, games->size - *offset, game);
    *offset += game->size;
    return true;
}

static Status work(void *context, int thread, void *job, Error *err) {
    const Labelling *run = context;
    LabelBatch *batch = job;
    return labeller_run(run->labellers[thread], &batch->games,
                        rng_seeded(run->seed, batch->first_game), &batch->labelled, err);
}

static bool refused_too_many(const Labelling *run) {
    const uint64_t kept = shard_writer_counts(run->writer, SPLIT_ALL).positions;
    return run->refused > REFUSALS_SHOWN &&
           100 * run->refused > MAX_REFUSED_PCT * (kept + run->refused);
}

static Status save(Labelling *run, Error *err) {
    json_t *origin = json_pack("{s:s, s:O, s:I, s:I, s:O*}", "command", "label", "settings",
                               run->settings, "games_done", (json_int_t)run->games_done,
                               "positions_refused", (json_int_t)run->refused, "source",
                               json_object_get(dataset_manifest(run->source), "origin"));
    /* A result that report() calls a failure must not replace earlier labels. */
    const bool is_complete = run->games_done == dataset_counts(run->source, SPLIT_ALL).games &&
                             shard_writer_counts(run->writer, SPLIT_ALL).positions > 0 &&
                             !refused_too_many(run);
    const Status status =
        origin ? shard_writer_commit(run->writer, is_complete, origin, err) : error_no_memory(err);
    json_decref(origin);
    run->next_save_s = clock_now_s() + args.save_every_s;
    return status;
}

static Status commit(void *context, void *job, bool *stop, Error *err) {
    Labelling *run = context;
    const LabelBatch *batch = job;
    StoredGame game;
    run->writer_failed = true;
    for (size_t offset = 0; next_in(&batch->labelled.games, &offset, &game);)
        TRY(shard_writer_add(run->writer, batch->split, &game, err));
    run->games_done += batch->game_count;
    run->searches += batch->labelled.searches;
    run->lone += batch->labelled.lone;
    if (batch->labelled.refused > 0 && run->refused < REFUSALS_SHOWN)
        log_warning("left out %s", batch->labelled.first_refusal.message);
    run->refused += batch->labelled.refused;
    if (clock_now_s() >= run->next_save_s) TRY(save(run, err));
    run->writer_failed = false;
    char detail[48];
    snprintf(detail, sizeof detail, "%" PRIu64 " positions kept",
             shard_writer_counts(run->writer, SPLIT_ALL).positions);
    progress_update(&run->progress, (double)run->games_done, detail);
    *stop = interrupted;
    return OK;
}

static void release(void *job) {
    buffer_free(&((LabelBatch *)job)->games);
    buffer_free(&((LabelBatch *)job)->labelled.games);
}

/* Everything that decides the labels. */
static json_t *describe(const Labelling *run) {
    const LabelSettings *settings = &args.settings;
    const EngineIdentity engine = labeller_engine_identity(run->labellers[0]);
    char fingerprint[17];
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64, dataset_fingerprint(run->source));
    json_t *options = json_array();
    for (size_t i = 0; i < settings->engine_options.count; i++)
        json_array_append_new(options, json_text(settings->engine_options.items[i]));
    /* As whole millionths, which survive JSON exactly. */
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:I, s:I, s:b, s:I, s:I, s:I, s:I}", "data",
                     fingerprint, "engine", json_text(labeller_engine_name(run->labellers[0])),
                     "engine_command", json_text(settings->engine), "engine_files",
                     json_sprintf("%016" PRIx64, engine.named), "engine_build_or_net",
                     json_sprintf("%016" PRIx64, engine.running), "options", options, "nodes",
                     (json_int_t)settings->nodes, "depth", (json_int_t)settings->depth, "quiet",
                     settings->quiet, "skip_plies", (json_int_t)settings->skip_plies,
                     "fraction_ppm", llround(settings->fraction * 1e6), "random_moves_ppm",
                     llround(settings->random_moves * 1e6), "seed", (json_int_t)run->seed);
}

/* Another command may start the same engine, as when a wrapper script is put around it. What then
 * runs must still be the same. Labels from before a setting was recorded stay good. */
static bool must_agree(const char *key, const json_t *before, const json_t *now) {
    if (!json_object_get(before, key) || strcmp(key, "engine_command") == 0) return false;
    return strcmp(key, "engine_files") != 0 || json_equal(json_object_get(before, "engine_command"),
                                                          json_object_get(now, "engine_command"));
}

static Status check_same_run(Labelling *run, const json_t *origin, Error *err) {
    const json_t *before = json_object_get(origin, "settings");
    if (!before)
        return error_set(err, ERR_IO, "%s already holds a data set; use --force to replace it",
                         args.out);
    const char *key;
    const json_t *value;
    json_object_foreach(run->settings, key, value) {
        if (must_agree(key, before, run->settings) &&
            !json_equal(value, json_object_get(before, key)))
            return error_set(err, ERR_IO,
                             "%s was labelled with another \"%s\" (plykiln-pgn2bin info shows it); "
                             "use the same to resume, or --force to start again",
                             args.out, key);
    }
    run->games_done = (uint64_t)json_integer_value(json_object_get(origin, "games_done"));
    run->refused = (uint64_t)json_integer_value(json_object_get(origin, "positions_refused"));
    return OK;
}

/* Whether a stopped run like this one was replacing the data set in --out. One that came to the
 * end and failed has nothing to resume. */
static bool is_half_replaced(Labelling *run) {
    Path path;
    Dataset *staged;
    Error ignored;
    if (path_format(&path, &ignored, "%s/" FOLDER_STAGING, args.out) != OK ||
        dataset_open(path.text, &staged, &ignored) != OK)
        return false;
    const json_t *origin = json_object_get(dataset_manifest(staged), "origin");
    const uint64_t done = (uint64_t)json_integer_value(json_object_get(origin, "games_done"));
    const bool has_failed = done == dataset_counts(run->source, SPLIT_ALL).games &&
                            !json_is_true(json_object_get(dataset_manifest(staged), "complete"));
    const bool is_same = !has_failed && check_same_run(run, origin, &ignored) == OK;
    dataset_close(staged);
    return is_same;
}

static Status open_output(Labelling *run, bool force, Error *err) {
    Path manifest_path;
    TRY(path_format(&manifest_path, err, "%s/" MANIFEST_NAME, args.out));
    const FolderMode mode = is_half_replaced(run)             ? FOLDER_CONTINUE_REPLACING
                            : force                           ? FOLDER_REPLACE
                            : path_exists(manifest_path.text) ? FOLDER_CONTINUE
                                                              : FOLDER_NEW;
    TRY(shard_writer_open(args.out, mode, SHARD_DEFAULT_BYTES, &run->writer, err));
    if (mode == FOLDER_NEW || mode == FOLDER_REPLACE) return save(run, err);
    if (mode == FOLDER_CONTINUE) {
        json_t *manifest;
        TRY(manifest_read(args.out, &manifest, err));
        const Status status = check_same_run(run, json_object_get(manifest, "origin"), err);
        json_decref(manifest);
        TRY(status);
    }
    run->next_save_s = clock_now_s() + args.save_every_s;
    log_info("%s: resuming after %" PRIu64 " games", args.out, run->games_done);
    return OK;
}

static Status check_arguments(const char *source, Error *err) {
    if ((args.settings.nodes > 0) == args.has_depth)
        return error_set(err, ERR_USAGE, "give one of --nodes and --depth");
    if (strcmp(args.out, "-") == 0)
        return error_set(err, ERR_USAGE, "label writes a folder, so that it can resume");
    return refuse_own_input(args.out, source, DISCARDS_SHARDS, err);
}

static Status report(const Labelling *run, bool as_json, double seconds, Error *err) {
    const DatasetCounts counts = shard_writer_counts(run->writer, SPLIT_ALL);
    if (run->lone > 0)
        log_warning("left out %" PRIu64
                    " positions with no game, as --depth 0 needs the move before",
                    run->lone);
    if (counts.positions == 0)
        return error_set(err, ERR_FORMAT,
                         "no position of %" PRIu64
                         " games was kept; see --quiet, --fraction and --skip-plies",
                         run->games_done);
    if (refused_too_many(run))
        return error_set(err, ERR_FORMAT,
                         "the engine failed on %" PRIu64
                         " positions, which is over %d%%; mend it, and start again with --force",
                         run->refused, MAX_REFUSED_PCT);
    if (run->refused > 0)
        log_warning("left out %" PRIu64 " positions that the engine failed on", run->refused);
    const double rate = (double)run->searches / MAX(seconds, 1e-9);
    if (!as_json) {
        printf("%" PRIu64 " positions labelled, from %" PRIu64 " games; this run made %" PRIu64
               " searches, %.0f a second\n",
               counts.positions, run->games_done, run->searches, rate);
        return OK;
    }
    return json_print_line(
        stdout,
        json_pack("{s:I, s:I, s:I, s:I, s:I, s:f, s:I, s:I}", "games_read",
                  (json_int_t)run->games_done, "games_kept", (json_int_t)counts.games, "positions",
                  (json_int_t)counts.positions, "evals", (json_int_t)counts.evals, "searches",
                  (json_int_t)run->searches, "searches_per_s", rate, "bytes_out",
                  (json_int_t)shard_writer_bytes(run->writer), "positions_refused",
                  (json_int_t)run->refused),
        err);
}

static Status label(Labelling *run, const Invocation *call, Error *err) {
    TRY(check_arguments(call->operands[0], err));
    TRY(dataset_open(call->operands[0], &run->source, err));
    TRY(shard_reader_open(run->source, SPLIT_ALL, &run->reader, err));
    for (int i = 0; i < call->threads; i++)
        TRY(labeller_open(&args.settings, &interrupted, &run->labellers[i], err));
    if (!(run->settings = describe(run))) return error_no_memory(err);
    stop_signals_catch(&interrupted);
    TRY(open_output(run, call->force, err));
    TRY(read_next(run, err));
    for (; run->has_next_game && run->games_taken < run->games_done; run->games_taken++)
        TRY(read_next(run, err));

    const uint64_t games = dataset_counts(run->source, SPLIT_ALL).games;
    const double start_s = clock_now_s();
    run->progress = progress_start("Labelling", "games", (double)run->games_done, (double)games);
    const Pipeline pipeline = {run, call->threads, sizeof(LabelBatch), take, work, commit, release};
    const Status status = pipeline_run(&pipeline, err);
    progress_finish(&run->progress);
    if (run->writer_failed) return status;
    TRY(save(run, err));
    if (run->games_done == games) return report(run, call->json, clock_now_s() - start_s, err);
    return error_set(
        err, ERR_IO, "%s; %" PRIu64 " of %" PRIu64 " games are saved, and the same command resumes",
        interrupted || status == OK ? "interrupted" : err->message, run->games_done, games);
}

static Status run_label(Invocation *call, Error *err) {
    Labelling run = {.seed = call->seed,
                     .labellers = calloc((size_t)call->threads, sizeof(Labeller *))};
    if (!run.labellers) return error_no_memory(err);
    const Status status = label(&run, call, err);
    for (int i = 0; i < call->threads; i++) labeller_close(run.labellers[i]);
    free(run.labellers);
    json_decref(run.settings);
    shard_writer_close(run.writer);
    shard_reader_close(run.reader);
    dataset_close(run.source);
    return status;
}

static const Option options[] = {
    {"out", 'o', "DIR", "The data set to write, or to resume", OPTION_TEXT(&args.out),
     .required = true},
    {"engine", 0, "CMD", "A UCI engine; each thread starts one", OPTION_TEXT(&args.settings.engine),
     .required = true},
    {"nodes", 0, "N", "Search each position for this many nodes",
     OPTION_INT(&args.settings.nodes, 1, 1e12)},
    {"depth", 0, "N", "Or to this depth; 0 is the static eval, once captures are settled",
     OPTION_INT(&args.settings.depth, 0, 200), .given = &args.has_depth},
    {"option", 0, "NAME=VALUE", "Set an option of the engine; may be repeated",
     OPTION_LIST(&args.settings.engine_options)},
    {"quiet", 0, NULL,
     "Keep only positions with no check, whose best move neither captures nor promotes",
     OPTION_FLAG(&args.settings.quiet)},
    {"random-moves", 0, "F", "For this share of the positions, add one a random move away",
     OPTION_REAL(&args.settings.random_moves, 0, 1)},
    {"fraction", 0, "F", "Label and keep only this share of the positions",
     OPTION_REAL(&args.settings.fraction, 1e-6, 1)},
    {"skip-plies", 0, "N", "Leave out the first N plies of each game",
     OPTION_INT(&args.settings.skip_plies, 0, 65535)},
    {"ahead", 0, "N", "Searches to queue in each engine (default 16 for Stockfish, else 1)",
     OPTION_INT(&args.settings.ahead, 1, 256)},
    {"timeout", 0, "TIME", "The longest that one search may take (default 10m)",
     OPTION_DURATION(&args.settings.timeout_s)},
    {"save-every", 0, "TIME", "How often to save what is done (default 2m)",
     OPTION_DURATION(&args.save_every_s)},
    {0},
};

const Command command_label = {
    .name = "label",
    .synopsis = "DIR --engine CMD (--nodes N | --depth N) -o DIR",
    .summary = "Add an engine's evals and best moves to a data set",
    .details = "After a stop or a kill, the same command resumes. What has been saved so far can "
               "be trained on.",
    .example = "plykiln-pgn2bin label shards --engine stockfish --depth 6 --quiet --random-moves "
               "0.2 -o labelled",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_label,
};
