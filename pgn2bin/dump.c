#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "pgn2bin/commands.h"
#include "pgn2bin/dump/chunk_tar.h"
#include "pgn2bin/dump/hdf5.h"
#include "pgn2bin/dump/text.h"
#include "shard/reader.h"

enum {
    FORMAT_CSV,
    FORMAT_UCI,
    FORMAT_PGN,
    FORMAT_HDF5,
    FORMAT_BINPACK,
    FORMAT_BULLET,
    FORMAT_VIRI,
    FORMAT_LC0
};
static const char *const dump_names[] = {"csv",    "uci",  "pgn", "hdf5", "binpack",
                                         "bullet", "viri", "lc0", NULL};

static const struct {
    void (*write)(Export *export, const GameRecord *game);
    void (*finish)(Export *export);
    const char *header;
    bool is_binary, is_tar;
} writers[] = {
    [FORMAT_CSV] = {dump_csv, .header = DUMP_CSV_HEADER},
    [FORMAT_UCI] = {dump_uci},
    [FORMAT_PGN] = {dump_pgn},
    [FORMAT_BINPACK] = {binpack_write, binpack_flush, .is_binary = true},
    [FORMAT_BULLET] = {bullet_write, .is_binary = true},
    [FORMAT_VIRI] = {viri_write, .is_binary = true},
    [FORMAT_LC0] = {lc0_write, .is_binary = true, .is_tar = true},
};

static const struct {
    const char *key, *cause;
} omissions[OMISSION_COUNT] = {
    [LACKS_RESULT] = {"no_result", "have no result; --fill writes a draw"},
    [LACKS_EVAL] = {"no_eval", "have no eval; label adds one, and --fill writes 0"},
    [LACKS_MOVE] = {"no_move", "have no move"},
    [HAS_CHESS960_RIGHTS] = {"chess960", "have castling rights of Chess960"},
};

static struct {
    const char *out, *model;
    int split, format;
    bool fill;
    int64_t pawn_value;
} args = {.out = "-", .split = SPLIT_ALL, .pawn_value = 100};

static Status write_games(ShardReader *reader, Export *export, FILE *stream, ChunkTar *tar,
                          Error *err) {
    if (writers[args.format].header) fputs(writers[args.format].header, stream);
    for (bool at_end = false; !at_end && !ferror(stream);) {
        const GameRecord *game;
        TRY(shard_read_game(reader, &game, err));
        buffer_truncate(&export->out, 0);
        at_end = !game;
        if (game)
            writers[args.format].write(export, game);
        else if (writers[args.format].finish)
            writers[args.format].finish(export);
        TRY(buffer_status(&export->out, err));
        if (!tar)
            fwrite(buffer_text(&export->out), 1, export->out.size, stream);
        else if (export->out.size > 0)
            TRY(chunk_tar_add(tar, &export->out, err));
    }
    return OK;
}

static Status report_omissions(const Export *export, Error *err) {
    for (Omission why = 0; why < OMISSION_COUNT; why++) {
        if (export->omitted[why] == 0) continue;
        error_set(err, ERR_UNSUPPORTED, "%s cannot hold the %" PRIu64 " positions that %s",
                  dump_names[args.format], export->omitted[why], omissions[why].cause);
        if (export->written == 0) return ERR_UNSUPPORTED;
        log_warning("%s", err->message);
    }
    return OK;
}

static Status dump_to_stream(ShardReader *reader, Export *export, Error *err) {
    /* `dump | head` is no error worth a message. */
    if (strcmp(args.out, "-") == 0) signal(SIGPIPE, SIG_DFL);
    AtomicFile file;
    ChunkTar *tar = NULL;
    TRY(atomic_file_open(&file, args.out, err));
    Status status = writers[args.format].is_tar ? chunk_tar_open(file.stream, &tar, err) : OK;
    if (status == OK) status = write_games(reader, export, file.stream, tar, err);
    chunk_tar_close(tar);
    if (status == OK) status = report_omissions(export, err);
    if (status == OK) return atomic_file_commit(&file, err);
    atomic_file_abort(&file);
    return status;
}

static Status dump(const Dataset *dataset, Split split, int threads, Export *export, Error *err) {
    if (args.format == FORMAT_HDF5)
        return dump_hdf5(dataset, split, args.model, threads, args.out, err);
    ShardReader *reader;
    TRY(shard_reader_open(dataset, split, &reader, err));
    const Status status = dump_to_stream(reader, export, err);
    shard_reader_close(reader);
    buffer_free(&export->out);
    buffer_free(&export->pending);
    return status;
}

static Status print_json(const Dataset *dataset, Split split, const Export *export, Error *err) {
    const DatasetCounts counts = dataset_counts(dataset, split);
    json_t *left_out = json_object();
    uint64_t written = counts.positions;
    for (Omission why = 0; why < OMISSION_COUNT; why++) {
        if (export->omitted[why] > 0)
            json_object_set_new(left_out, omissions[why].key,
                                json_integer((json_int_t) export->omitted[why]));
        written -= export->omitted[why];
    }
    return json_print_line(stdout,
                           json_pack("{s:I, s:I, s:I, s:I, s:o}", "games", (json_int_t)counts.games,
                                     "positions", (json_int_t)counts.positions, "evals",
                                     (json_int_t)counts.evals, "written", (json_int_t)written,
                                     "left_out", left_out),
                           err);
}

static Status run_dump(Invocation *call, Error *err) {
    const Split split = (Split)args.split;
    Dataset *dataset;
    struct stat out;
    const bool is_stream =
        strcmp(args.out, "-") == 0 || (stat(args.out, &out) == 0 && !S_ISREG(out.st_mode));
    if (args.format == FORMAT_HDF5 && is_stream)
        return error_set(err, ERR_USAGE, "HDF5 needs a plain file: give -o FILE");
    if (args.format != FORMAT_HDF5 && args.model)
        return error_set(err, ERR_USAGE, "--model is for --format hdf5");
    if (call->json && strcmp(args.out, "-") == 0)
        return error_set(err, ERR_USAGE, "--json needs standard output for itself: give -o FILE");
    if (writers[args.format].is_binary && strcmp(args.out, "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(err, ERR_USAGE, "%s is binary: give -o FILE, or redirect it",
                         dump_names[args.format]);
    Export export = {args.fill, (int)args.pawn_value};
    TRY(file_refuse_overwrite(args.out, call->force, err));
    TRY(dataset_open(call->operands[0], &dataset, err));
    Status status = dump(dataset, split, call->threads, &export, err);
    if (status == OK && call->json) status = print_json(dataset, split, &export, err);
    dataset_close(dataset);
    return status;
}

static const Option options[] = {
    {"out", 'o', "FILE", "Where to write (default standard output)", OPTION_TEXT(&args.out)},
    {"split", 0, NULL, "Which games (default all)", OPTION_CHOICE(&args.split, split_names)},
    {"format", 0, NULL,
     "A row a position (default), a line a game, PGN, arrays, or another trainer's data",
     OPTION_CHOICE(&args.format, dump_names)},
    {"model", 0, "CONFIG", "For HDF5: whose inputs and targets to write (default resnet-6x64's)",
     OPTION_TEXT(&args.model)},
    {"fill", 0, NULL,
     "For other trainers: write a missing result as a draw, and a missing eval as 0",
     OPTION_FLAG(&args.fill)},
    {"pawn-value", 0, "N", "A pawn in the scores of binpack, bullet and viri (default 100)",
     OPTION_INT(&args.pawn_value, 10, 1000)},
    {0},
};

const Command command_dump = {
    .name = "dump",
    .synopsis = "DIR",
    .summary = "Write a data set out for other tools",
    .example = "plykiln-pgn2bin dump shards --split val | head\n"
               "plykiln-pgn2bin dump labelled --format binpack -o data.binpack\n"
               "plykiln-pgn2bin dump shards --format hdf5 --model human -o positions.h5",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_dump,
};
