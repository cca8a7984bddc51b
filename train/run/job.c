#include "train/run/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/log.h"
#include "train/run/changes.h"
#include "train/run/provenance.h"
#include "train/run/supervision.h"
#include "train/step/learner_state.h"

enum { MAX_DEFAULT_LOADER_THREADS = 8 };

static int compute_threads(const Job *job) {
    return job->options->threads ? (int)job->options->threads
                                 : cluster_default_threads(job->cluster);
}

static Status open_inputs(Job *job, Error *err) {
    const JobOptions *o = job->options;
    TRY(setup_open(&job->setup, &o->setup, err));
    int rows;
    TRY(recipe_pass_rows(&job->setup.recipe, job->cluster->place.ranks, &rows, err));
    TRY(data_mix_open(o->data.items, o->data.count, SPLIT_TRAIN, &job->data, err));
    TRY(data_mix_open(o->validation_data.items, o->validation_data.count, SPLIT_ALL,
                      &job->validation_data, err));
    if (o->teacher) TRY(teacher_net_read(o->teacher, job->setup.model, &job->teacher, err));
    job->data.needs_context = job->teacher && model_info(net_model(job->teacher))->uses_context;
    job->state = (RunState){.data = data_identity(&job->data),
                            .validation_data = data_identity(&job->validation_data),
                            .teacher = teacher_net_fingerprint(job->teacher),
                            .best_step = -1};
    return setup_open_device(&job->setup, o->setup.device, compute_threads(job),
                             job->cluster->place.local_rank, err);
}

/* Each machine reads its own copy of the files, and those can differ. */
static Status check_same_as_leader(Job *job, Error *err) {
    const char *text = config_text(job->setup.config);
    const uint64_t own_config = XXH3_64bits(text, strlen(text));
    uint64_t config = own_config, teacher = job->state.teacher;
    DataIdentity data = job->state.data;
    cluster_share(job->cluster, &config, sizeof config);
    cluster_share(job->cluster, &data, sizeof data);
    cluster_share(job->cluster, &teacher, sizeof teacher);
    if (teacher != job->state.teacher)
        return error_set(err, ERR_FORMAT, "the teacher differs from rank 0's");
    if (config != own_config) return error_set(err, ERR_FORMAT, "the config differs from rank 0's");
    if (check_same_data(&data, &job->data, "--data", NULL) == OK) return OK;
    return error_set(err, ERR_FORMAT, "the data differs from rank 0's");
}

static Status check_same_run(const Job *job, const Config *before, Error *err) {
    TRY(check_same_config(before, job->setup.config, true, err));
    TRY(check_same_data(&job->state.data, &job->data, "--data", err));
    if (job->state.teacher != teacher_net_fingerprint(job->teacher))
        return error_set(err, ERR_FORMAT, "the teacher changed: the run had %s",
                         job->state.teacher ? "a --teacher with other weights" : "none");
    return check_same_data(&job->state.validation_data, &job->validation_data, "--val-data", err);
}

static Status check_resumable(const Job *job, const Config *before, Error *err) {
    if (check_same_run(job, before, err) != OK)
        return error_set(err, ERR_FORMAT,
                         "%s. Choose another --out (--init-from keeps the weights), or discard the "
                         "run with --force",
                         err->message);
    if (check_same_config(before, job->setup.config, false, err) == OK) return OK;
    if (job->setup.recipe.schedule.steps <= job->state.step)
        return error_set(err, ERR_FORMAT, "%s, but the run is already at step %" PRId64,
                         err->message, job->state.step);
    if (job->options->extend) return OK;
    return error_set(err, ERR_FORMAT, "%s. Pass --extend to carry on with the new number of steps",
                     err->message);
}

static Status resume(Job *job, const Checkpoint *checkpoint, const char *path, Error *err) {
    TRY(error_prefix(err, run_state_restore(checkpoint, &job->state, &job->history, err), "%s",
                     path));
    TRY(error_prefix(err, check_resumable(job, checkpoint->config, err), "cannot resume %s",
                     job->options->out));
    TRY(error_prefix(err, learner_restore(&job->learner, checkpoint, err), "%s", path));
    job->fell_back = strcmp(path_basename(path), RUN_LAST) != 0;
    if (job_finished(job))
        log_info("%s has already finished", job->options->out);
    else
        log_info("resuming from %s at step %" PRId64, path, job->state.step);
    if (job->options->init_from)
        log_info("--init-from is only for a new run, so %s is not read", job->options->init_from);
    return OK;
}

static Status init_from(Job *job, const char *path, Error *err) {
    LoadReport report;
    TRY(learner_init_from(&job->learner, path, &report, err));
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

static Status open_learner(Job *job, Error *err) {
    const Setup *s = &job->setup;
    return learner_open(&job->learner, s->model, &s->recipe, job->cluster, s->backend, err);
}

/* A folder that exists is locked first, so that a second job takes no memory from the one that
 * runs. A new one is made only when all else has worked. */
static Status open_leading_learner(Job *job, Error *err) {
    const JobOptions *o = job->options;
    Checkpoint checkpoint = {0};
    Path path;
    if (!o->dry_run && path_exists(o->out)) {
        TRY(run_folder_open(&job->folder, o->out, err));
        if (!o->restart) TRY(provenance_check_version(&job->folder, err));
        if (!o->restart) TRY(run_folder_load(&job->folder, &checkpoint, &path, err));
    }
    Status status = open_learner(job, err);
    if (status == OK && checkpoint.config)
        status = resume(job, &checkpoint, path.text, err);
    else if (status == OK && o->init_from)
        status = init_from(job, o->init_from, err);
    checkpoint_free(&checkpoint);
    return status;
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
    const bool apart = job->validation_data.count > 0;
    TRY(validator_open(&job->validator, s->model, s->backend,
                       apart ? &job->validation_data : &job->data, apart ? SPLIT_ALL : SPLIT_VAL,
                       s->recipe.validate_positions, job->learner.rows, err));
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

static Status open_leader(Job *job, Error *err) {
    const Setup *s = &job->setup;
    const PlayOptions play_options = {
        .device = s->backend->name, .threads = compute_threads(job), .cancel = stop_signal_flag()};
    TRY(gate_open(&job->gate, &job->options->gate, play_options, s->recipe.seed, err));
    TRY(open_leading_learner(job, err));
    TRY(open_validator(job, err));
    warn_of_idle_settings(job);
    return OK;
}

/* A CPU's cores are busy with the step, and one loader thread keeps up with them. */
static int loader_threads(const Job *job) {
    if (job->options->loader_threads > 0) return (int)job->options->loader_threads;
    if (job->setup.backend->host_memory) return DIV_UP(job->setup.backend->threads, 8);
    const int spare_cores = cluster_default_threads(job->cluster) - 1;
    return CLAMP(spare_cores, 1, MAX_DEFAULT_LOADER_THREADS);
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
    TRY(open_teachers(job, err));
    const Recipe *recipe = &job->setup.recipe;
    TRY(mix_open(&job->data, job->setup.model, recipe->seed, recipe->shuffle_pool,
                 &job->state.cursor, &job->mix, err));
    const FeederOptions options = {.threads = loader_threads(job),
                                   .rank = job->cluster->place.rank,
                                   .ranks = job->cluster->place.ranks,
                                   .passes = recipe->accumulate,
                                   .rows = job->learner.rows,
                                   .seed = recipe->seed,
                                   .teachers = job->teachers};
    TRY(feeder_start(job->mix, job->setup.model, &options, &job->feeder, err));
    /* Data that is of no use to this net must fail before a run folder is tied to it. */
    return feeder_wait(job->feeder, err);
}

Status job_open(Job *job, const JobOptions *options, const Cluster *cluster, Error *err) {
    const double now_s = clock_now_s();
    *job = (Job){.options = options, .cluster = cluster, .opened_s = now_s, .saved_s = now_s};
    TRY(cluster_agree(cluster, open_inputs(job, err), err));
    TRY(cluster_agree(cluster, check_same_as_leader(job, err), err));
    const Status opened = cluster_leads(cluster) ? open_leader(job, err) : open_learner(job, err);
    TRY(cluster_agree(cluster, opened, err));
    cluster_share(cluster, &job->state, sizeof job->state);
    cluster_share(cluster, &job->validate_every, sizeof job->validate_every);
    TRY(learner_share(&job->learner, job->state.step, err));
    TRY(learner_connect(&job->learner, err));
    return cluster_agree(cluster, start_feeding(job, err), err);
}

void job_close(Job *job) {
    feeder_stop(job->feeder);
    mix_close(job->mix);
    gate_close(&job->gate);
    validator_close(&job->validator);
    learner_close(&job->learner);
    data_mix_close(&job->validation_data);
    data_mix_close(&job->data);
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

bool job_stopped_early(const Job *job) {
    const Recipe *recipe = &job->setup.recipe;
    return recipe->early_stop > 0 && job->state.stale_validations >= recipe->early_stop &&
           job->state.step < recipe->schedule.steps;
}

bool job_finished(const Job *job) {
    return job->state.step >= job->setup.recipe.schedule.steps || job_stopped_early(job);
}
