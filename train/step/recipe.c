#include "train/step/recipe.h"

#include <math.h>

#include "base/parse.h"
#include "model/model.h"
#include "shard/loader.h"

enum { MAX_STEPS = INT32_MAX };

/* The share of the peak rate, as progress goes from 0 to 1. */
static double decay_share(const LrSchedule *schedule, double progress) {
    const double low = schedule->final_share;
    switch (schedule->kind) {
    case SCHEDULE_COSINE: return low + (1 - low) * 0.5 * (1 + cos(M_PI * progress));
    case SCHEDULE_LINEAR: return low + (1 - low) * (1 - progress);
    case SCHEDULE_STEP: return progress <= 0.5 ? 1 : progress <= 0.75 ? sqrt(low) : low;
    case SCHEDULE_CONSTANT: break;
    }
    return 1;
}

double schedule_rate(const LrSchedule *schedule, int64_t step) {
    const int64_t warmup = schedule->warmup_steps;
    if (step <= warmup) return schedule->peak_rate * (double)step / (double)warmup;
    /* The first step after the warm-up is at the peak, so a run of one step still learns. */
    const int64_t span = MAX(schedule->steps - warmup - 1, 1);
    return schedule->peak_rate * decay_share(schedule, (double)(step - warmup - 1) / (double)span);
}

static LrSchedule read_schedule(ConfigReader *r) {
    static const char *const kinds[] = {"cosine", "linear", "constant", "step", NULL};
    LrSchedule schedule = {0};
    schedule.kind = (ScheduleKind)config_choice(r, "schedule", SCHEDULE_COSINE, kinds);
    schedule.steps = config_int(r, "steps", 1000, 1, MAX_STEPS);
    schedule.peak_rate = config_double(r, "lr", 0.001, 0, 1e38);
    schedule.final_share = config_double(r, "final_lr", 0.01, 0, 1);
    const double warmup = config_double(r, "warmup", 0.02, 0, MAX_STEPS);
    schedule.warmup_steps = llround(warmup < 1 ? warmup * (double)schedule.steps : warmup);
    return schedule;
}

static OptimizerConfig read_optimizer(ConfigReader *r) {
    static const char *const kinds[] = {"adamw", "sgd", NULL};
    OptimizerConfig config = {0};
    config.kind = config_choice(r, "optimizer", 0, kinds) == 0 ? OPTIMIZER_ADAMW : OPTIMIZER_SGD;
    const double beta1 = config_double(r, "beta1", 0.9, 0, 0.999999);
    const double momentum = config_double(r, "momentum", 0.9, 0, 0.999999);
    config.beta1 = config.kind == OPTIMIZER_ADAMW ? beta1 : momentum;
    config.beta2 = config_double(r, "beta2", 0.999, 0, 0.999999);
    config.epsilon = config_double(r, "epsilon", 1e-8, 1e-20, 1);
    config.nesterov = config_bool(r, "nesterov", false);
    config.weight_decay = config_double(r, "weight_decay", 0, 0, 100);
    config.l2 = config_double(r, "l2", 0, 0, 100);
    config.clip_norm = config_double(r, "clip_norm", 0, 0, 1e9);
    config.weight_limit = config_double(r, "weight_limit", 0, 0, 1e9);
    config.ema_decay = config_double(r, "average", 0, 0, 0.999999);
    return config;
}

static PositionFilter read_filter(ConfigReader *r) {
    PositionFilter filter = {.has_max_eval = config_has(r, "max_eval"),
                             .has_min_elo = config_has(r, "min_elo"),
                             .has_max_elo = config_has(r, "max_elo")};
    filter.skip_plies = config_int(r, "skip_plies", 0, 0, RECORD_MAX_PLIES);
    filter.min_clock_s = config_int(r, "min_clock", 0, 0, CLOCK_UNKNOWN - 1);
    filter.max_eval_cp = config_int(r, "max_eval", 0, 0, EVAL_MAX_CP);
    filter.quiet = config_bool(r, "quiet", false);
    filter.min_elo = config_int(r, "min_elo", 0, 0, UINT16_MAX);
    filter.max_elo = config_int(r, "max_elo", 0, 0, UINT16_MAX);
    return filter;
}

static void read_bookkeeping(ConfigReader *r, Recipe *recipe) {
    recipe->validate_every = config_int(r, "validate_every", 0, 0, MAX_STEPS);
    recipe->validate_positions = (int)config_int(r, "validate_positions", 8192, 0, 1 << 20);
    recipe->early_stop = config_int(r, "early_stop", 0, 0, MAX_STEPS);
    const int64_t hundredth = CLAMP(recipe->schedule.steps / 100, 1, 100);
    recipe->log_every = config_int(r, "log_every", hundredth, 1, MAX_STEPS);
    recipe->checkpoint_every = config_int(r, "checkpoint_every", 0, 0, MAX_STEPS);
    recipe->checkpoint_seconds = config_double(r, "checkpoint_seconds", 600, 0, 1e9);
    recipe->keep_last = (int)config_int(r, "keep_last", 3, 1, 1 << 20);
    recipe->keep_every = config_int(r, "keep_every", 0, 0, MAX_STEPS);
}

Status recipe_read(const Config *config, Recipe *recipe, Error *err) {
    static const char *const precisions[] = {
        [PRECISION_AUTO] = "auto", [PRECISION_FP32] = "fp32", [PRECISION_BF16] = "bf16", NULL};
    ConfigReader r = config_reader(config, "train", err);
    *recipe = (Recipe){.schedule = read_schedule(&r)};
    recipe->optimizer = read_optimizer(&r);
    recipe->precision = (Precision)config_choice(&r, "precision", PRECISION_AUTO, precisions);
    if (!parse_u64(config_string(&r, "seed", "1"), &recipe->seed))
        config_fail(&r, "seed", "seed must be a whole number from 0 to 2^64 - 1");
    recipe->batch = (int)config_int(&r, "batch", 256, 1, RECIPE_MAX_BATCH);
    recipe->accumulate = (int)config_int(&r, "accumulate", 1, 1, 4096);
    recipe->splits_to_fit = !config_has(&r, "accumulate");
    recipe->label_smoothing = config_double(&r, "label_smoothing", 0, 0, 0.99);
    recipe->pair_prior = config_double(&r, "pair_prior", 0, 0, 20);
    recipe->freeze = config_string(&r, "freeze", "");
    recipe->shuffle_pool = (size_t)config_int(&r, "shuffle_pool", LOADER_DEFAULT_POOL, 1, 1 << 28);
    recipe->filter = read_filter(&r);
    read_bookkeeping(&r, recipe);
    return config_finish(&r);
}

bool recipe_key_may_change(const char *key) {
    static const char *const keys[] = {
        "accumulate", "precision",        "validate_every",     "early_stop", "log_every",
        "keep_last",  "checkpoint_every", "checkpoint_seconds", "keep_every", NULL};
    return parse_choice(key, keys) >= 0;
}

Status recipe_pass_rows(const Recipe *recipe, int ranks, int *rows, Error *err) {
    const int64_t passes = (int64_t)ranks * recipe->accumulate;
    if (recipe->batch % passes != 0)
        return error_set(err, ERR_USAGE,
                         "a batch of %d does not divide into %d rank%s times accumulate = %d; "
                         "change one of them",
                         recipe->batch, ranks, ranks == 1 ? "" : "s", recipe->accumulate);
    *rows = (int)(recipe->batch / passes);
    if (*rows > MODEL_MAX_BATCH)
        return error_set(
            err, ERR_LIMIT,
            "%d positions in one pass are past the limit of %d; raise train.accumulate", *rows,
            MODEL_MAX_BATCH);
    return OK;
}
