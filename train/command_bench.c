#include <stdlib.h>

#include "base/clock.h"
#include "base/format.h"
#include "train/commands.h"
#include "train/step/learner.h"
#include "train/step/setup.h"

enum { MODE_TRAIN, MODE_INFER };
enum { WARM_UP_ROUNDS = 2, MAX_ROUNDS = 10000, MAX_GAME_PLIES = 120 };
/* A GPU's queue must stay full between waits, and a round must be long beside the clock's grain. */
enum { GPU_STEPS_PER_ROUND = 20 };
static const double MIN_ROUND_S = 0.02;
static const char *const MODES[] = {[MODE_TRAIN] = "train", [MODE_INFER] = "infer", NULL};

static SetupOptions args;
static int mode = MODE_TRAIN;
static int64_t rounds = 10;

static const Option options[] = {
    {"mode", 0, NULL, "Whole training steps (the default), or forward passes",
     OPTION_CHOICE(&mode, MODES)},
    OPTION_ROW_BATCH(args),
    OPTION_ROW_DEVICE(args),
    {"steps", 0, "N", "Timings to take the median of (default 10)",
     OPTION_INT(&rounds, 1, MAX_ROUNDS)},
    OPTION_ROW_SET(args),
    {0},
};

typedef struct {
    Setup setup;
    Learner learner;  /* In train mode. */
    Network *network; /* In infer mode. */
    Batch *batch;
    int64_t step;
} Bench;

/* Positions from random games, with every kind of target, so that no data set is needed. */
static void fill_batch(const Model *model, Batch *batch, uint64_t seed) {
    Rng rng = rng_seeded(seed, 0);
    Board board;
    for (int row = 0, ply = 0; row < batch_capacity(batch); row++, ply++) {
        if (ply % MAX_GAME_PLIES == 0 || !movegen_has_move(&board)) board_start(&board);
        MoveList legal;
        movegen_legal(&board, &legal);
        Sample sample;
        sample_from_board(&sample, &board);
        sample.move = sample.best = legal.moves[rng_below(&rng, (uint64_t)legal.count)];
        sample.eval = eval_from_cp((long)(200 * rng_normal(&rng)));
        sample.outcome = (uint8_t)(OUTCOME_WHITE_WINS + rng_below(&rng, 3));
        model_encode(model, &sample, (EncodeOptions){0}, batch, row);
        board_make(&board, sample.move);
    }
}

static Status open_bench(Bench *b, const Invocation *call, Error *err) {
    Setup *s = &b->setup;
    TRY(setup_open(s, &args, err));
    TRY(setup_open_device(s, args.device, call->threads, 0, err));
    /* --batch names the size of one pass; without it, that is the recipe's. */
    if (!args.batch) s->recipe.batch = DIV_UP(s->recipe.batch, s->recipe.accumulate);
    s->recipe.accumulate = 1;
    /* The rate costs nothing, and at the recipe's the net would soon know this one batch by heart,
     * which makes gradients so small that they are slow to compute with. */
    s->recipe.schedule = (LrSchedule){.kind = SCHEDULE_CONSTANT, .peak_rate = 1e-4, .steps = 1};
    int rows;
    TRY(recipe_pass_rows(&s->recipe, 1, &rows, err));
    const Graph *graph = model_graph(s->model);
    if (mode == MODE_TRAIN) {
        TRY(learner_open(&b->learner, s->model, &s->recipe, &CLUSTER_ALONE, s->backend, err));
    } else {
        const NetworkOptions wanted = {.mode = NETWORK_INFER, .max_batch = rows};
        TRY(model_check_memory(s->model, s->backend, &wanted, 0, NULL, err));
        TRY(network_create(s->backend, graph, &wanted, &b->network, err));
        network_initialize(b->network, call->seed);
    }
    TRY(batch_create(graph, rows, &b->batch, err));
    fill_batch(s->model, b->batch, call->seed);
    return OK;
}

static void close_bench(Bench *b) {
    batch_free(b->batch);
    network_free(b->network);
    learner_close(&b->learner);
    setup_close(&b->setup);
}

/* One CPU thread is timed in CPU seconds, so that other load on the machine counts for less. */
static bool uses_cpu_time(const Backend *backend) {
    return backend->host_memory && backend->threads == 1;
}

static Status time_round(Bench *b, int steps, double *step_s, Error *err) {
    double (*const now_s)(void) = uses_cpu_time(b->setup.backend) ? clock_cpu_s : clock_now_s;
    const double start_s = now_s();
    for (int i = 0; i < steps; i++) {
        if (b->network)
            network_forward(b->network, b->batch, batch_capacity(b->batch));
        else
            learner_step(&b->learner, &b->batch, ++b->step);
    }
    Losses losses;
    double gradient_norm;
    TRY(b->network ? network_sync(b->network, err)
                   : learner_observe(&b->learner, &losses, &gradient_norm, err));
    *step_s = MAX(now_s() - start_s, 1e-9) / steps;
    return OK;
}

static int shortest_first(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static Status measure(Bench *b, double *median_s, double *best_s, Error *err) {
    static double times_s[MAX_ROUNDS];
    int steps = b->setup.backend->host_memory ? 1 : GPU_STEPS_PER_ROUND;
    for (int i = 0; i < WARM_UP_ROUNDS; i++) TRY(time_round(b, steps, &times_s[0], err));
    steps = MAX(steps, (int)MIN(MIN_ROUND_S / times_s[0], 1e4));
    for (int i = 0; i < rounds; i++) TRY(time_round(b, steps, &times_s[i], err));
    qsort(times_s, (size_t)rounds, sizeof(double), shortest_first);
    *median_s = (times_s[(rounds - 1) / 2] + times_s[rounds / 2]) / 2;
    *best_s = times_s[0];
    return OK;
}

static Status report(Bench *b, bool json, Error *err) {
    double median_s, best_s;
    TRY(measure(b, &median_s, &best_s, err));
    const Setup *s = &b->setup;
    const int rows = batch_capacity(b->batch);
    const double rate = rows / median_s;
    const double flops = mode == MODE_TRAIN
                             ? setup_training_flops(s, rate)
                             : rate * (double)model_info(s->model)->flops_per_position;
    const char *clock = uses_cpu_time(s->backend) ? "cpu" : "wall";
    if (json)
        return json_print_line(
            stdout,
            json_pack("{s:o, s:s, s:s, s:o, s:i, s:i, s:s, s:f, s:f, s:f}", "name",
                      json_text(config_name(s->config)), "mode", MODES[mode], "backend",
                      s->backend->name, "device", json_text(s->backend->description), "threads",
                      s->backend->threads, "batch", rows, "clock", clock, "samples_per_s", rate,
                      "best_samples_per_s", rows / best_s, "gflops", flops / 1e9),
            err);
    printf("%s, %s, batch %d, on %s\n", config_name(s->config), MODES[mode], rows,
           s->backend->description);
    printf("%.1f positions/s (best %.1f), %sFLOP/s, in %s time\n", rate, rows / best_s,
           format_count(flops).text, clock);
    return OK;
}

static Status run(Invocation *call, Error *err) {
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
    .summary = "Time training steps or forward passes",
    .details =
        "A training step is the forward and backward passes and the optimiser, on one batch\n"
        "of positions from random games. One CPU thread is timed in CPU time.",
    .example = "plykiln-train bench resnet-6x64 --batch 256 --device cpu --threads 1",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
