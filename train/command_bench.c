#include <stdlib.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "base/format.h"
#include "model/random_games.h"
#include "train/commands.h"
#include "train/data/feeder.h"
#include "train/data/run_data.h"
#include "train/step/learner.h"
#include "train/step/passes.h"

enum { MODE_TRAIN, MODE_INFER, MODE_LOAD };
enum { WARM_UP_ROUNDS = 2, MAX_ROUNDS = 10000 };
/* A GPU's queue must stay full between waits, and a round must be long beside the clock's grain. */
enum { GPU_STEPS_PER_ROUND = 20 };
static const double MIN_ROUND_S = 0.02, MIN_FED_ROUND_S = 0.1;
static const char *const MODES[] = {
    [MODE_TRAIN] = "train", [MODE_INFER] = "infer", [MODE_LOAD] = "load", NULL};

static SetupOptions args;
static int mode = MODE_TRAIN;
static int64_t rounds = 10, loader_threads, ranks;
static OptionList data;

static const Option options[] = {
    {"mode", 0, NULL, "Whole training steps (the default), forward passes, or the loader alone",
     OPTION_CHOICE(&mode, MODES)},
    OPTION_ROW_BATCH(args),
    OPTION_ROW_DEVICE(args),
    {"steps", 0, "N", "Timings to take (default 10)", OPTION_INT(&rounds, 1, MAX_ROUNDS)},
    OPTION_ROW_SET(args),
    {"data", 0, "DIR[:WEIGHT]", "Take each batch from these shards, through the loader",
     OPTION_LIST(&data)},
    {"loader-threads", 0, "N", "Threads that load and encode (default: to suit the device)",
     OPTION_INT(&loader_threads, 1, 256)},
    {"ranks", 0, "N", "With --mode load: only the first rank's share, of this many",
     OPTION_INT(&ranks, 1, 4096)},
    {0},
};

typedef struct {
    Setup setup;
    Learner learner;  /* In train mode. */
    Network *network; /* In infer mode. */
    Batch *batch;     /* Without --data. */
    RunData data;
    Feeder *feeder;
    int rows;
    int64_t step;
} Bench;

static Status start_feeding(Bench *b, Error *err) {
    const Setup *s = &b->setup;
    const Recipe *recipe = &s->recipe;
    TRY(data_mix_open(data.items, data.count, SPLIT_TRAIN, &b->data.train, err));
    TRY(run_data_prepare(&b->data, &(RunDataOptions){.model = s->model, .filter = recipe->filter},
                         err));
    if (!loader_threads) loader_threads = feeder_default_threads(s->backend, cpu_count());
    const FeederOptions feeding = {
        .mix = {MIX_LANES, recipe->batch, recipe->seed, recipe->shuffle_pool},
        .threads = (int)loader_threads,
        .ranks = (int)MAX(ranks, 1),
        .passes = 1};
    return feeder_start(&b->data.train, s->model, &feeding, &(MixCursor){0}, &b->feeder, err);
}

static Status open_bench(Bench *b, const Invocation *call, Error *err) {
    Setup *s = &b->setup;
    TRY(setup_open(s, &args, err));
    TRY(setup_open_device(s, args.device, call->threads, 0, err));
    /* --batch names the size of one pass; without it, that is the recipe's. */
    if (!args.batch) passes_choose(s, &CLUSTER_ALONE, 0);
    if (!args.batch) s->recipe.batch = DIV_UP(s->recipe.batch, s->recipe.accumulate);
    s->recipe.accumulate = 1;
    /* The rate costs nothing, and at the recipe's the net would soon know this one batch by heart,
     * which makes gradients so small that they are slow to compute with. */
    s->recipe.schedule = (LrSchedule){.kind = SCHEDULE_CONSTANT, .peak_rate = 1e-4, .steps = 1};
    TRY(recipe_pass_rows(&s->recipe, (int)MAX(ranks, 1), &b->rows, err));
    const Graph *graph = model_graph(s->model);
    if (mode == MODE_TRAIN) {
        TRY(learner_open(&b->learner, s->model, &s->recipe, &CLUSTER_ALONE, s->backend, err));
    } else if (mode == MODE_INFER) {
        const NetworkOptions wanted = {.mode = NETWORK_INFER, .max_batch = b->rows};
        TRY(model_check_memory(s->model, s->backend, &wanted, 0, NULL, err));
        TRY(network_create(s->backend, graph, &wanted, &b->network, err));
        network_initialize(b->network, call->seed);
    }
    if (data.count > 0) return start_feeding(b, err);
    TRY(batch_create(graph, b->rows, &b->batch, err));
    random_games_encode(s->model, b->batch, call->seed);
    return OK;
}

static void close_bench(Bench *b) {
    feeder_stop(b->feeder);
    run_data_close(&b->data);
    batch_free(b->batch);
    network_free(b->network);
    learner_close(&b->learner);
    setup_close(&b->setup);
}

/* One CPU thread is timed in CPU seconds, so that other load on the machine counts for less. */
static bool uses_cpu_time(const Backend *backend) {
    return backend->host_memory && backend->threads == 1 && data.count == 0;
}

static Status take_step(Bench *b, Error *err) {
    const StepInput *input = NULL;
    if (b->feeder) TRY(feeder_take(b->feeder, &input, err));
    Batch *const *passes = input ? input->passes : &b->batch;
    if (mode == MODE_INFER) network_forward(b->network, passes[0], b->rows);
    if (mode == MODE_TRAIN) learner_step(&b->learner, passes, ++b->step);
    return OK;
}

static Status time_round(Bench *b, int steps, double *step_s, Error *err) {
    double (*const now_s)(void) = uses_cpu_time(b->setup.backend) ? clock_cpu_s : clock_now_s;
    const double start_s = now_s();
    for (int i = 0; i < steps; i++) TRY(take_step(b, err));
    Losses losses;
    double gradient_norm;
    if (mode == MODE_INFER) TRY(network_sync(b->network, err));
    if (mode == MODE_TRAIN) TRY(learner_observe(&b->learner, &losses, &gradient_norm, err));
    *step_s = MAX(now_s() - start_s, 1e-9) / steps;
    return OK;
}

static int shortest_first(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of one step. */
typedef struct {
    double usual_s, best_s, cpu_s;
} StepTimes;

/* The loader works ahead, so a few steps say nothing of its pace. */
static Status choose_round(Bench *b, int *steps, Error *err) {
    double step_s = 0;
    *steps = b->setup.backend->host_memory ? 1 : GPU_STEPS_PER_ROUND;
    for (int i = 0; i < WARM_UP_ROUNDS; i++) TRY(time_round(b, *steps, &step_s, err));
    if (!b->feeder) *steps = MAX(*steps, (int)MIN(MIN_ROUND_S / step_s, 1e4));
    while (b->feeder && *steps * step_s < MIN_FED_ROUND_S)
        TRY(time_round(b, *steps *= 2, &step_s, err));
    return OK;
}

/* The median; but with data the mean, so that the steps which refill a pool count. */
static Status measure(Bench *b, StepTimes *times, Error *err) {
    static double times_s[MAX_ROUNDS];
    int steps;
    TRY(choose_round(b, &steps, err));
    const double start_cpu_s = clock_cpu_s();
    double total_s = 0;
    for (int i = 0; i < rounds; i++) {
        TRY(time_round(b, steps, &times_s[i], err));
        total_s += times_s[i];
    }
    times->cpu_s = (clock_cpu_s() - start_cpu_s) / (double)rounds / steps;
    qsort(times_s, (size_t)rounds, sizeof(double), shortest_first);
    times->usual_s = b->feeder ? total_s / (double)rounds
                               : (times_s[(rounds - 1) / 2] + times_s[rounds / 2]) / 2;
    times->best_s = times_s[0];
    return OK;
}

static Status report(Bench *b, bool json, Error *err) {
    StepTimes times;
    TRY(measure(b, &times, err));
    const Setup *s = &b->setup;
    const int rows = b->rows;
    const double rate = rows / times.usual_s, best_rate = rows / times.best_s;
    const double flops = mode == MODE_TRAIN ? setup_training_flops(s, rate)
                         : mode == MODE_INFER
                             ? rate * (double)model_info(s->model)->flops_per_position
                             : 0;
    const char *clock = uses_cpu_time(s->backend) ? "cpu" : "wall";
    if (json)
        return json_print_line(
            stdout,
            json_pack("{s:o, s:s, s:s, s:o, s:i, s:I, s:i, s:s, s:f, s:f, s:f, s:f}", "name",
                      json_text(config_name(s->config)), "mode", MODES[mode], "backend",
                      s->backend->name, "device", json_text(s->backend->description), "threads",
                      s->backend->threads, "loader_threads", (json_int_t)loader_threads, "batch",
                      rows, "clock", clock, "samples_per_s", rate, "best_samples_per_s", best_rate,
                      "gflops", flops / 1e9, "cpu_s_per_step", times.cpu_s),
            err);
    printf("%s, %s, batch %d, on %s\n", config_name(s->config), MODES[mode], rows,
           s->backend->description);
    printf("%.1f positions/s (best %.1f), ", rate, best_rate);
    if (mode != MODE_LOAD) printf("%sFLOP/s, ", format_count(flops).text);
    if (b->feeder)
        printf("%d loader thread%s, ", (int)loader_threads, loader_threads == 1 ? "" : "s");
    printf("in %s time\n", clock);
    return OK;
}

static Status run(Invocation *call, Error *err) {
    if (data.count == 0 && (mode == MODE_LOAD || loader_threads))
        return error_set(err, ERR_USAGE, "the loader needs --data");
    if (ranks && mode != MODE_LOAD) return error_set(err, ERR_USAGE, "--ranks needs --mode load");
    args.path = call->operands[0];
    args.seed = call->seed_given ? &call->seed : NULL;
    Bench bench = {0};
    Status status = open_bench(&bench, call, err);
    if (status == OK) status = report(&bench, call->json, err);
    close_bench(&bench);
    return status;
}

const Command command_bench = {
    .name = "bench",
    .synopsis = "CONFIG",
    .summary = "Time training steps, forward passes or the loader",
    .details =
        "A training step is the forward and backward passes and the optimiser, on one batch\n"
        "of positions from random games. One CPU thread is timed in CPU time. With --data the\n"
        "batches come through the loader, as in training, and are timed by the clock.",
    .example = "plykiln-train bench resnet-6x64 --batch 256 --device cpu --threads 1\n"
               "plykiln-train bench nnue --mode load --data shards --loader-threads 2",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
