/* command_check.c: measures a net under encryption against itself in the clear. */
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/format.h"
#include "base/progress.h"
#include "engine/fhe/commands.h"
#include "engine/fhe/flags.h"
#include "engine/fhe/trial.h"
#include "shard/reader.h"

enum { MAX_POSITIONS = 10000 };

static struct {
    const char *data;
    int64_t positions;
} args = {.positions = 200};

typedef struct {
    Net *net;
    FheDescription *description;
    Dataset *dataset;
    ShardReader *reader;
    FheTrial *trial;
    int positions, same_moves;
    double worst_error, seconds[MAX_POSITIONS];
} Check;

/* Takes positions at even steps through the whole data set. */
static Status compare_positions(Check *check, Error *err) {
    const uint64_t stride =
        MAX(dataset_counts(check->dataset, SPLIT_ALL).positions / args.positions, 1);
    Progress progress = progress_start("check", "positions", 0, (double)args.positions);
    for (uint64_t index = 0; check->positions < args.positions; index++) {
        Sample sample;
        size_t count = 0;
        TRY(shard_read_samples(check->reader, &sample, 1, &count, err));
        if (count == 0) break;
        if (index < stride * check->positions) continue;
        Board board;
        sample_to_board(&sample, &board);
        if (!movegen_has_move(&board)) continue;
        TrialResult result;
        TRY(fhe_trial_run(check->trial, &sample, &result, err));
        check->same_moves += result.same_move;
        check->worst_error = fmax(check->worst_error, result.worst_error);
        check->seconds[check->positions++] = result.infer_s;
        progress_update(&progress, check->positions, NULL);
    }
    progress_finish(&progress);
    return check->positions
               ? OK
               : error_set(err, ERR_FORMAT, "%s: holds no position with a move", args.data);
}

static int by_size(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static Status report(const Invocation *call, Check *check, Error *err) {
    const FheTrial *trial = check->trial;
    qsort(check->seconds, check->positions, sizeof(double), by_size);
    const double infer_s = check->seconds[check->positions / 2];
    const size_t key_bytes = eval_key_file_bytes(check->description);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const json_int_t peak_bytes = (json_int_t)usage.ru_maxrss * 1024;
    if (call->json)
        return json_print_line(
            stdout,
            json_pack("{s:i,s:i,s:f,s:f,s:f,s:f,s:I,s:I,s:I,s:I}", "positions", check->positions,
                      "same_moves", check->same_moves, "worst_error", check->worst_error,
                      "keygen_s", trial->keygen_s, "prepare_s", trial->prepare_s, "infer_s",
                      infer_s, "eval_key_bytes", (json_int_t)key_bytes, "query_bytes",
                      (json_int_t)trial->query.size, "reply_bytes", (json_int_t)trial->reply.size,
                      "peak_memory_bytes", peak_bytes),
            err);
    printf("same move    %d of %d; probabilities and values differ by %.2g at most\n",
           check->same_moves, check->positions, check->worst_error);
    printf("time         %.2f s a query (median); once: keys %.1f s, preparing %.1f s\n", infer_s,
           trial->keygen_s, trial->prepare_s);
    printf("sizes        eval.key %s, query %s, reply %s\n", format_bytes((double)key_bytes).text,
           format_bytes((double)trial->query.size).text,
           format_bytes((double)trial->reply.size).text);
    printf("peak memory  %s\n", format_bytes((double)peak_bytes).text);
    return OK;
}

static Status check_net(const Invocation *call, Check *check, Error *err) {
    TRY(fhe_open_flags(FHE_NET_ONLY, &check->net, &check->description, err));
    TRY(dataset_open(args.data, &check->dataset, err));
    TRY(shard_reader_open(check->dataset, SPLIT_ALL, &check->reader, err));
    TRY(fhe_trial_create(check->description, check->net, call->threads, &check->trial, err));
    TRY(compare_positions(check, err));
    return report(call, check, err);
}

static Status run_check(Invocation *call, Error *err) {
    Check *check = calloc(1, sizeof *check);
    if (!check) return error_no_memory(err);
    const Status status = check_net(call, check, err);
    fhe_trial_free(check->trial);
    shard_reader_close(check->reader);
    dataset_close(check->dataset);
    fhe_description_free(check->description);
    net_free(check->net);
    free(check);
    return status;
}

const Command command_fhe_check = {
    .name = "fhe check",
    .synopsis = "[--net NET] --data DIR",
    .summary = "Time a net under encryption, and compare its moves with those in the clear",
    .details = "It uses a throwaway key, which is why it may show exact errors.",
    .example = "plykiln-engine fhe check --data shards --threads 1",
    .options = (const Option[]){{"data", 0, "DIR", "Shards to take positions from",
                                 OPTION_TEXT(&args.data), .required = true},
                                {"positions", 0, "N", "How many (default 200)",
                                 OPTION_INT(&args.positions, 1, MAX_POSITIONS)},
                                {0}},
    .shared_options = fhe_net_flags,
    .refuses_seed = true,
    .run = run_check,
};
