#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/json.h"
#include "chess/pgn.h"
#include "pgn2bin/commands.h"
#include "pgn2bin/dump/hdf5.h"
#include "pgn2bin/dump/text.h"
#include "shard/reader.h"

enum { FORMAT_CSV, FORMAT_UCI, FORMAT_PGN, FORMAT_HDF5 };
static const char *const format_names[] = {"csv", "uci", "pgn", "hdf5", NULL};

static struct {
    const char *out, *model;
    int split, format;
} args = {.out = "-", .split = SPLIT_ALL};

static Status write_games(ShardReader *reader, FILE *stream, Buffer *text, Error *err) {
    if (args.format == FORMAT_CSV) fputs(DUMP_CSV_HEADER, stream);
    while (!ferror(stream)) {
        const GameRecord *game;
        TRY(shard_read_game(reader, &game, err));
        if (!game) break;
        buffer_truncate(text, 0);
        if (args.format == FORMAT_CSV) dump_csv(text, game);
        if (args.format == FORMAT_UCI) dump_uci(text, game);
        if (args.format == FORMAT_PGN) TRY(pgn_write(text, game, NULL, 0, NULL, err));
        TRY(buffer_status(text, err));
        fwrite(buffer_text(text), 1, text->size, stream);
    }
    return OK;
}

static Status dump_as_text(ShardReader *reader, Error *err) {
    /* `dump | head` is no error worth a message. */
    if (strcmp(args.out, "-") == 0) signal(SIGPIPE, SIG_DFL);
    AtomicFile file;
    Buffer text = {0};
    TRY(atomic_file_open(&file, args.out, err));
    const Status status = write_games(reader, file.stream, &text, err);
    buffer_free(&text);
    if (status == OK) return atomic_file_commit(&file, err);
    atomic_file_abort(&file);
    return status;
}

static Status dump(const Dataset *dataset, Split split, Error *err) {
    if (args.format == FORMAT_HDF5) return dump_hdf5(dataset, split, args.model, args.out, err);
    ShardReader *reader;
    TRY(shard_reader_open(dataset, split, &reader, err));
    const Status status = dump_as_text(reader, err);
    shard_reader_close(reader);
    return status;
}

static Status print_json(const Dataset *dataset, Split split, Error *err) {
    const DatasetCounts counts = dataset_counts(dataset, split);
    return json_print_line(stdout,
                           json_pack("{s:I, s:I, s:I}", "games", (json_int_t)counts.games,
                                     "positions", (json_int_t)counts.positions, "evals",
                                     (json_int_t)counts.evals),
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
    TRY(file_refuse_overwrite(args.out, call->force, err));
    TRY(dataset_open(call->operands[0], &dataset, err));
    Status status = dump(dataset, split, err);
    if (status == OK && call->json) status = print_json(dataset, split, err);
    dataset_close(dataset);
    return status;
}

static const Option options[] = {
    {"out", 'o', "FILE", "Where to write (default standard output)", OPTION_TEXT(&args.out)},
    {"split", 0, NULL, "Which games (default all)", OPTION_CHOICE(&args.split, split_names)},
    {"format", 0, NULL, "A row a position (default), a line a game, PGN or arrays",
     OPTION_CHOICE(&args.format, format_names)},
    {"model", 0, "CONFIG", "For HDF5: whose inputs and targets to write (default resnet-6x64's)",
     OPTION_TEXT(&args.model)},
    {0},
};

const Command command_dump = {
    .name = "dump",
    .synopsis = "DIR",
    .summary = "Write a data set out for other tools",
    .example = "plykiln-pgn2bin dump shards --split val | head\n"
               "plykiln-pgn2bin dump shards --format hdf5 --model human -o positions.h5",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_dump,
};
