#include "train/run/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/log.h"
#include "train/run/changes.h"
#include "train/run/head_checks.h"
#include "train/run/provenance.h"
#include "train/run/supervision.h"
#include "train/step/learner_state.h"
#include "train/step/passes.h"

static int compute_threads(const Job *job) {
    return job->options->threads ? (int)job->options->threads
                                 : cluster_default_threads(job->cluster);
}

static Status open_inputs(Job *job, Error *err) {
    const JobOptions *o = job->options;
    TRY(setup_open(&job->setup, &o->setup, err));
    TRY(data_mix_open(o->data.items, o->data.count, SPLIT_TRAIN, &job->data.train, err));
    TRY(data_mix_open(o->validation_data.items, o->validation_data.count, SPLIT_ALL,
                      &job->data.apart, err));
    if (o->teacher) TRY(teacher_net_read(o->teacher, job->setup.model, &job->teacher, err));
    job->state = (RunState){.version = RUN_STATE_VERSION,
                            .lanes = MIX_LANES,
                            .teacher = teacher_net_fingerprint(job->teacher),
                            .best_step = -1};
    return setup_open_device(&job->setup, o->setup.device, compute_threads(job),
                             job->cluster->place.local_rank, err);
}

static uint64_t hash_sources(const DataMix *sources) {
    uint64_t hash = XXH3_64bits(sources->weights, sizeof sources->weights);
    for (int i = 0; i < sources->count; i++)
        hash = rng_mix(hash + dataset_fingerprint(sources->datasets[i]));
    return hash;
}

/* Each machine reads its own copy of the files, and those can differ. */
static Status check_same_as_leader(const Job *job, Error *err) {
    static const char *const names[] = {"teacher", "config", "data", "validation data"};
    const char *text = config_text(job->setup.config);
    const uint64_t own[] = {job->state.teacher, XXH3_64bits(text, strlen(text)),
                            hash_sources(&job->data.train), hash_sources(&job->data.apart)};
    uint64_t leaders[COUNT_OF(own)];
    memcpy(leaders, own, sizeof own);
    cluster_share(job->cluster, leaders, sizeof leaders);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (own[i] != leaders[i])
            return error_set(err, ERR_FORMAT, "the %s differs from rank 0's", names[i]);
    return OK;
}

static Status check_same_run(const Job *job, const Config *before, Error *err) {
    TRY(check_same_config(before, job->setup.config, true, err));
    TRY(check_same_data(&job->state.data, &job->data.train, "--data", err));
    if (job->state.teacher != teacher_net_fingerprint(job->teacher))
        return error_set(err, ERR_FORMAT, "the teacher changed: the run had %s",
                         job->state.teacher ? "a --teacher with other weights" : "none");
    return check_same_data(&job->state.validation_data, &job->data.apart, "--val-data", err);
}

static Status refuse_other_run(const Job *job, Error *err) {
    return error_set(err, ERR_FORMAT,
                     "cannot resume %s: %s. Choose another --out (--init-from keeps the weights), "
                     "or discard the run with --force",
                     job->options->out, err->message);
}

static Status check_new_end(const Job *job, const Config *before, Error *err) {
    if (check_same_config(before, job->setup.config, false, err) == OK) return OK;
    if (job->setup.recipe.schedule.steps <= job->state.step)
        return error_set(err, ERR_FORMAT, "%s, but the run is already at step %" PRId64,
                         err->message, job->state.step);
    if (job->options->extend) return OK;
    return error_set(err, ERR_FORMAT, "%s. Pass --extend to carry on with the new number of steps",
                     err->message);
}

/* The leader's. checkpoint.config is NULL for a new run. */
typedef struct {
    Checkpoint checkpoint;
    Path path;
} SavedRun;

/* A folder that exists is locked first, so that a second job takes no memory from the one that
 * runs. A new one is made only when all else has worked. */
static Status find_saved_run(Job *job, SavedRun *saved, Error *err) {
    const JobOptions *o = job->options;
    if (o->dry_run || !path_exists(o->out)) return OK;
    TRY(run_folder_open(&job->folder, o->out, err));
    if (o->restart) return OK;
    TRY(provenance_check_version(&job->folder, err));
    TRY(run_folder_load(&job->folder, &saved->checkpoint, &saved->path, err));
    const Config *before = saved->checkpoint.config;
    if (!before) return OK;
    TRY(error_prefix(err, run_state_restore(&saved->checkpoint, &job->state, &job->history, err),
                     "%s", saved->path.text));
    if (check_same_run(job, before, err) != OK) return refuse_other_run(job, err);
    return error_prefix(err, check_new_end(job, before, err), "cannot resume %s", o->out);
}

/* The shares of validation data mean nothing to a run whose best will be scored again. */
static Status prepare_data(Job *job, bool resumes, Error *err) {
    RunState *state = &job->state;
    const RunDataOptions options = {.model = job->setup.model,
                                    .teacher = job->teacher,
                                    .filter = job->setup.recipe.filter,
                                    .validate_positions = job->setup.recipe.validate_positions,
                                    .is_quiet = !cluster_leads(job->cluster),
                                    .keeps_first_stream = state->lanes == 1};
    TRY(run_data_prepare(&job->data, &options, err));
    if (resumes && (check_same_shares(&state->data, &job->data.train, err) != OK ||
                    (state->version > 1 &&
                     check_same_shares(&state->validation_data, &job->data.apart, err) != OK)))
        return refuse_other_run(job, err);
    state->data = data_identity(&job->data.train);
    state->validation_data = data_identity(&job->data.apart);
    return OK;
}

static Status resume(Job *job, const SavedRun *saved, Error *err) {
    const char *path = saved->path.text;
    TRY(error_prefix(err, learner_restore(&job->learner, &saved->checkpoint, err), "%s", path));
    job->fell_back = strcmp(path_basename(path), RUN_LAST) != 0;
    if (job_finished(job))
        log_info("%s has already finished", job->options->out);
    else
        log_info("resuming from %s at step %" PRId64, path, job->state.step);
    if (job->options->init_from)
        log_info("--init-from is only for a new run, so %s is not read", job->options->init_from);
    return OK;
}

static Status init_from(Job *job, const char *path, bool *is_taken, Error *err) {
    LoadReport report;
    TRY(learner_init_from(&job->learner, path, &report, is_taken, err));
    if (report.misshapen > 0 && !job->options->init_partial)
        return error_set(err, ERR_FORMAT,
                         "%s: %zu tensors have another shape than in the config; the first not "
                         "taken is %s. Use the config that it was trained with, or pass "
                         "--init-partial to start those afresh",
                         path, report.misshapen, report.first_skipped);
    const size_t fresh = report.missing + report.misshapen;
    log_info("took %zu of %zu tensors from %s", report.loaded, report.loaded + fresh, path);
    if (fresh > 0)
        log_warning("%zu are missing there and %zu have another shape, and start afresh; the first "
                    "is %s",
                    report.missing, report.misshapen, report.first_skipped);
    return OK;
}

static Status begin_new_run(Job *job, Error *err) {
    const Model *model = job->setup.model;
    TRY(passes_check_batch_norm(&job->setup, job->learner.rows, err));
    TRY(check_heads_see_the_board(model, err));
    bool *is_taken = calloc((size_t)graph_param_count(model_graph(model)) + 1, sizeof *is_taken);
    if (!is_taken) return error_no_memory(err);
    const char *path = job->options->init_from;
    if (!path && checkpoint_or_net_is_file(job->options->setup.path))
        log_info("%s gives the config alone; --init-from would take its weights too",
                 job->options->setup.path);
    Status status = path ? init_from(job, path, is_taken, err) : OK;
    if (status == OK) status = check_heads_learn(model, &job->data, job->teacher, is_taken, err);
    free(is_taken);
    return status;
}

/* A run that had to split its batch goes on with passes no larger, so that it resumes exactly. */
static Status open_learner(Job *job, Error *err) {
    Setup *s = &job->setup;
    passes_choose(s, job->cluster, job->state.pass_rows);
    if (!job->options->dry_run) TRY(gpu_check(s, job->cluster, &job->state.kernels, err));
    TRY(learner_open(&job->learner, s->model, &s->recipe, job->cluster, s->backend, err));
    const bool had_to_split = s->recipe.splits_to_fit && s->recipe.accumulate > 1;
    job->state.pass_rows = had_to_split ? job->learner.rows : 0;
    if (had_to_split && cluster_leads(job->cluster))
        log_info("the batch does not fit in one pass, so it takes %d of %d positions",
                 s->recipe.accumulate, job->learner.rows);
    return OK;
}

/* Ten times a run or every 2,000 steps, but never at more than about a twentieth of its time: a
 * position costs a third as much to validate as to train on. */
static int64_t default_validate_every(const Recipe *recipe, int positions) {
    const int64_t wanted = MIN(recipe->schedule.steps / 10, 2000);
    const int64_t affordable = DIV_UP((int64_t)positions * 20 / 3, recipe->batch);
    return ROUND_UP(MAX(wanted, affordable), 10);
}

static Status open_validator(Job *job, Error *err) {
    const Setup *s = &job->setup;
    TRY(validator_open(&job->validator, s->model, s->backend, &job->data.validation,
                       job->learner.rows, err));
    if (job->validator.count > 0)
        job->validate_every = s->recipe.validate_every > 0
                                  ? s->recipe.validate_every
                                  : default_validate_every(&s->recipe, job->validator.count);
    else if (s->recipe.validate_positions > 0)
        log_warning("no positions to validate on, so best.h5 will be the last checkpoint; pass "
                    "--val-data, or make the data with a larger --val-fraction");
    return OK;
}

/* Settings that are allowed, but cannot do what their user wants. */
static void warn_of_idle_settings(const Job *job) {
    const Recipe *recipe = &job->setup.recipe;
    const LrSchedule *schedule = &recipe->schedule;
    if (schedule->warmup_steps > schedule->steps)
        log_warning("the warm-up of %" PRId64 " steps outlasts the run of %" PRId64
                    ", so the rate never reaches train.lr",
                    schedule->warmup_steps, schedule->steps);
    if (recipe->early_stop > 0 && job->validate_every == 0)
        log_warning("train.early_stop does nothing without validation");
}

static Status open_leader(Job *job, const SavedRun *saved, Error *err) {
    const Setup *s = &job->setup;
    const PlayOptions play_options = {
        .device = s->backend->name, .threads = compute_threads(job), .cancel = stop_signal_flag()};
    TRY(gate_open(&job->gate, &job->options->gate, play_options, s->recipe.seed, err));
    TRY(saved->checkpoint.config ? resume(job, saved, err) : begin_new_run(job, err));
    TRY(open_validator(job, err));
    warn_of_idle_settings(job);
    return OK;
}

static int loader_threads(const Job *job) {
    if (job->options->loader_threads > 0) return (int)job->options->loader_threads;
    return feeder_default_threads(job->setup.backend, cluster_default_threads(job->cluster));
}

static Status open_teachers(Job *job, Error *err) {
    if (!job->teacher) return OK;
    const BackendOptions device = {.device = job->setup.backend->name,
                                   .gpu = job->cluster->place.local_rank,
                                   .precision = job->setup.recipe.precision};
    const int count = loader_threads(job);
    job->teachers = calloc((size_t)count + 1, sizeof(Teacher *));
    if (!job->teachers) return error_no_memory(err);
    for (int i = 0; i < count; i++)
        TRY(teacher_open(job->teacher, &device, &job->teachers[i], err));
    return OK;
}

static Status start_feeding(Job *job, Error *err) {
    const Recipe *recipe = &job->setup.recipe;
    const FeederOptions options = {
        .mix = {job->state.lanes, recipe->batch, recipe->seed, recipe->shuffle_pool},
        .threads = loader_threads(job),
        .rank = job->cluster->place.rank,
        .ranks = job->cluster->place.ranks,
        .passes = recipe->accumulate,
        .teachers = job->teachers};
    TRY(feeder_start(&job->data.train, job->setup.model, &options, &job->state.cursor, &job->feeder,
                     err));
    /* Damaged data should fail before a run folder is tied to it. */
    return feeder_wait(job->feeder, err);
}

static Status open_run(Job *job, SavedRun *saved, Error *err) {
    const Cluster *cluster = job->cluster;
    const bool leads = cluster_leads(cluster);
    TRY(cluster_agree(cluster, leads ? find_saved_run(job, saved, err) : OK, err));
    cluster_share(cluster, &job->state, sizeof job->state);
    TRY(cluster_agree(cluster, prepare_data(job, saved->checkpoint.config != NULL, err), err));
    TRY(cluster_agree(cluster, open_teachers(job, err), err));
    TRY(cluster_agree(cluster, open_learner(job, err), err));
    return cluster_agree(cluster, leads ? open_leader(job, saved, err) : OK, err);
}

Status job_open(Job *job, const JobOptions *options, const Cluster *cluster, Error *err) {
    const double now_s = clock_now_s();
    *job = (Job){.options = options, .cluster = cluster, .opened_s = now_s, .saved_s = now_s};
    TRY(cluster_agree(cluster, open_inputs(job, err), err));
    TRY(cluster_agree(cluster, check_same_as_leader(job, err), err));
    SavedRun saved = {0};
    const Status opened = open_run(job, &saved, err);
    checkpoint_free(&saved.checkpoint);
    TRY(opened);
    cluster_share(cluster, &job->validate_every, sizeof job->validate_every);
    TRY(learner_share(&job->learner, job->state.step, err));
    TRY(learner_connect(&job->learner, err));
    return cluster_agree(cluster, start_feeding(job, err), err);
}

void job_close(Job *job) {
    feeder_stop(job->feeder);
    gate_close(&job->gate);
    validator_close(&job->validator);
    learner_close(&job->learner);
    run_data_close(&job->data);
    setup_close(&job->setup);
    /* Not earlier: freeing GPU memory would wait on a sum with a dead rank, until that ends it. */
    for (Teacher **teacher = job->teachers; teacher && *teacher; teacher++) teacher_close(*teacher);
    free(job->teachers);
    net_free(job->teacher);
    metrics_close(&job->metrics);
    run_folder_close(&job->folder);
    free(job->history.values);
    *job = (Job){0};
}

double job_epochs_of(const Job *job, int source) {
    const Recipe *recipe = &job->setup.recipe;
    return (double)recipe->schedule.steps * recipe->batch * job->data.train.shares[source] /
           (double)job->data.train.usable[source];
}

bool job_stopped_early(const Job *job) {
    const Recipe *recipe = &job->setup.recipe;
    return recipe->early_stop > 0 && job->state.stale_validations >= recipe->early_stop &&
           job->state.step < recipe->schedule.steps;
}

bool job_finished(const Job *job) {
    return job->state.step >= job->setup.recipe.schedule.steps || job_stopped_early(job);
}
