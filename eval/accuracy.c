#include <stdlib.h>

#include "base/progress.h"
#include "eval/commands.h"
#include "eval/scorecard_print.h"
#include "model/checkpoint.h"
#include "model/predictor.h"
#include "shard/reader.h"

enum { MAX_NETS = 64, CPU_BATCH_PER_THREAD = 64, MAX_BATCH = 1024 };

static struct {
    const char *data, *device;
    int split;
    int64_t max_positions;
} args = {.split = SPLIT_VAL, .device = "auto", .max_positions = INT64_MAX};

static const Option options[] = {
    {"data", 0, "DIR", "The data set", OPTION_TEXT(&args.data), .required = true},
    {"split", 0, NULL, "Which part of it (default val)", OPTION_CHOICE(&args.split, split_names)},
    {"max-positions", 0, "N", "Score only the first N", OPTION_INT(&args.max_positions, 1, 1e15)},
    {"device", 0, "auto|cpu|cuda", "Where the nets run (default auto)", OPTION_TEXT(&args.device)},
    {0},
};

typedef struct {
    Dataset *dataset;
    ShardReader *reader;
    Backend *backend;
    int net_count, batch;
    int64_t positions, games;
    Predictor *predictors[MAX_NETS];
    Scorecard cards[MAX_NETS];
    Sample samples[MAX_BATCH];
    Prediction predictions[MAX_BATCH];
    Marks baseline[MAX_BATCH];
} Scoring;

static Status open_data(Scoring *s, Error *err) {
    const Split split = (Split)args.split;
    TRY(dataset_open(args.data, &s->dataset, err));
    s->positions = MIN((int64_t)dataset_counts(s->dataset, split).positions, args.max_positions);
    if (s->positions == 0)
        return error_set(err, ERR_FORMAT, "%s: the %s split is empty; try --split all", args.data,
                         split_name(split));
    return shard_reader_open(s->dataset, split, &s->reader, err);
}

static Status open_nets(Scoring *s, const Invocation *call, Error *err) {
    TRY(backend_open(&(BackendOptions){args.device, call->threads}, &s->backend, err));
    s->batch =
        s->backend->host_memory ? MIN(CPU_BATCH_PER_THREAD * call->threads, MAX_BATCH) : MAX_BATCH;
    for (; s->net_count < call->operand_count; s->net_count++) {
        const char *path = call->operands[s->net_count];
        Net *net;
        TRY(checkpoint_or_net_read(path, &net, NULL, err));
        const Status status =
            predictor_create(net, s->backend, s->batch, &s->predictors[s->net_count], err);
        net_free(net);
        TRY(error_prefix(err, status, "%s", path));
    }
    return OK;
}

static Status score_batch(Scoring *s, size_t count, Error *err) {
    const int64_t games_before = s->games;
    for (int n = 0; n < s->net_count; n++) {
        TRY(predictor_evaluate(s->predictors[n], s->samples, count, s->predictions, err));
        s->games = games_before;
        for (size_t i = 0; i < count; i++) {
            const Marks marks =
                marks_of(predictor_model(s->predictors[n]), &s->samples[i], &s->predictions[i]);
            if (n == 0) s->baseline[i] = marks;
            s->games += s->samples[i].starts_game;
            scorecard_add(&s->cards[n], s->games, &s->samples[i], &marks, &s->baseline[i]);
        }
    }
    return OK;
}

static Status score_all(Scoring *s, Error *err) {
    Progress progress = progress_start("accuracy", "positions", 0, (double)s->positions);
    Status status = OK;
    size_t count = 1;
    for (int64_t done = 0; status == OK && count > 0 && done < s->positions;
         done += (int64_t)count) {
        progress_update(&progress, (double)done, NULL);
        status = shard_read_samples(s->reader, s->samples,
                                    (size_t)MIN(s->batch, s->positions - done), &count, err);
        if (status == OK) status = score_batch(s, count, err);
    }
    progress_finish(&progress);
    return status;
}

static Status run(Invocation *call, Error *err) {
    Scoring *s = calloc(1, sizeof *s);
    if (!s) return error_no_memory(err);
    Status status = open_data(s, err);
    if (status == OK) status = open_nets(s, call, err);
    if (status == OK) status = score_all(s, err);
    if (status == OK)
        status = (call->json ? scorecards_print_json
                             : scorecards_print_table)(call->operands, s->cards, s->net_count, err);
    for (int n = 0; n < s->net_count; n++) predictor_free(s->predictors[n]);
    backend_close(s->backend);
    shard_reader_close(s->reader);
    dataset_close(s->dataset);
    free(s);
    return status;
}

const Command command_accuracy = {
    .name = "accuracy",
    .synopsis = "NET... --data DIR",
    .summary = "Score nets or checkpoints on the moves and results of a data set",
    .details =
        "Errors are 95% intervals over games. Each later net is also compared with the first,\n"
        "position by position, which shows much smaller differences.",
    .example = "plykiln-eval accuracy run/best.h5 run/last.h5 --data shards",
    .options = options,
    .min_operands = 1,
    .max_operands = MAX_NETS,
    .run = run,
};
