#include "train/run/loop.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/log.h"
#include "base/progress.h"
#include "train/run/periodic_tasks.h"
#include "train/run/supervision.h"

/* What has happened since the last line of metrics. */
typedef struct {
    Losses losses;
    int64_t steps;
    double train_s, wait_s;
} Interval;

typedef struct {
    Job *job;
    Interval interval;
    double gradient_norm;
    int64_t first_step;  /* Where this start began, */
    double first_step_s; /* and when. */
    bool out_of_time;
    Progress progress;
    char status_text[96];
} Loop;

/* What is due after a step. Every rank comes to the same. */
typedef struct {
    bool observe, log;
    PeriodicTasks tasks;
} Agenda;

static bool is_multiple(int64_t step, int64_t every) { return every > 0 && step % every == 0; }

/* Signals and clocks differ between ranks, so one rank's word goes for all. Returns whether a
 * checkpoint is due by time. */
static bool poll_ranks(Loop *loop) {
    Job *job = loop->job;
    const double now_s = clock_now_s();
    const double limit_s = job->options->max_time_s,
                 period_s = job->setup.recipe.checkpoint_seconds;
    struct {
        double out_of_time, save, signals[STOP_SIGNAL_COUNT];
    } votes = {limit_s > 0 && now_s - job->opened_s >= limit_s,
               cluster_leads(job->cluster) && period_s > 0 && now_s - job->saved_s >= period_s};
    for (int i = 0; i < STOP_SIGNAL_COUNT; i++)
        votes.signals[i] = stop_signal_received(STOP_SIGNALS[i]);
    cluster_sum(job->cluster, (double *)&votes, sizeof votes / sizeof(double));
    for (int i = 0; i < STOP_SIGNAL_COUNT; i++)
        if (votes.signals[i] > 0) job->stop_signal = STOP_SIGNALS[i];
    loop->out_of_time = votes.out_of_time > 0;
    return votes.save > 0;
}

/* Each lane's cursor is known to one rank. They are small enough for doubles to carry. */
static void gather_cursors(Job *job) {
    enum { COUNT = MIX_LANES * SOURCES_MAX };
    double sums[COUNT][3];
    for (int i = 0; i < COUNT; i++) {
        const LoaderCursor *c = &job->state.cursor.lanes[i / SOURCES_MAX].sources[i % SOURCES_MAX];
        memcpy(sums[i], (double[]){(double)c->epoch, (double)c->window, (double)c->offset},
               sizeof sums[i]);
    }
    cluster_sum(job->cluster, sums[0], sizeof sums / sizeof(double));
    for (int i = 0; i < COUNT; i++)
        job->state.cursor.lanes[i / SOURCES_MAX].sources[i % SOURCES_MAX] =
            (LoaderCursor){(uint64_t)sums[i][0], (uint64_t)sums[i][1], (uint64_t)sums[i][2]};
}

static bool must_stop(const Loop *loop) { return loop->job->stop_signal || loop->out_of_time; }

static Agenda plan(Loop *loop) {
    const Job *job = loop->job;
    const Recipe *recipe = &job->setup.recipe;
    const int64_t step = job->state.step, steps = recipe->schedule.steps, tenth = DIV_UP(steps, 10);
    const bool save_by_time = poll_ranks(loop), last = step == steps;
    Agenda due = {0};
    due.tasks.gate = is_multiple(step, job->options->gate.every);
    due.tasks.validate = job->validate_every > 0 && (last || step % job->validate_every == 0);
    due.tasks.save = last || must_stop(loop) || save_by_time ||
                     is_multiple(step, recipe->checkpoint_every) ||
                     is_multiple(step, recipe->keep_every);
    due.log = last || due.tasks.gate || due.tasks.validate || step % recipe->log_every == 0;
    /* Observing stalls a GPU's queue. The summary needs the edges of the first and last tenth. */
    due.observe = job->setup.backend->host_memory || due.log || due.tasks.save || step == tenth ||
                  step == steps - tenth;
    return due;
}

static Status take_step(Loop *loop, Error *err) {
    Job *job = loop->job;
    const StepInput *input;
    const double asked_s = clock_now_s();
    const Status fed = feeder_take(job->feeder, &input, err);
    loop->interval.wait_s += clock_now_s() - asked_s;
    TRY(cluster_agree(job->cluster, fed, err));
    learner_step(&job->learner, input->passes, ++job->state.step);
    job->state.cursor = input->cursor;
    loop->interval.steps++;
    return OK;
}

static Status observe(Loop *loop, Error *err) {
    Job *job = loop->job;
    Losses losses;
    TRY(learner_observe(&job->learner, &losses, &loop->gradient_norm, err));
    losses_add(&loop->interval.losses, &losses);
    const double loss = losses_total(job->setup.model, &losses);
    return cluster_leads(job->cluster) ? history_fill(&job->history, job->state.step, loss, err)
                                       : OK;
}

static Status log_interval(Loop *loop, Error *err) {
    Job *job = loop->job;
    const Interval *interval = &loop->interval;
    const Recipe *recipe = &job->setup.recipe;
    const int64_t step = job->state.step;
    const double rate = (double)interval->steps * recipe->batch / interval->train_s;
    const double flops = setup_training_flops(&job->setup, rate);
    const double wait_share = interval->wait_s / interval->train_s;
    const double step_s = (clock_now_s() - loop->first_step_s) / (double)(step - loop->first_step);
    snprintf(loop->status_text, sizeof loop->status_text, "loss %.4f, %sFLOP/s, data wait %.0f%%",
             losses_total(job->setup.model, &interval->losses), format_count(flops).text,
             100 * wait_share);

    json_t *fields = json_object();
    losses_to_json(job->setup.model, &interval->losses, "", fields);
    json_object_update_new(
        fields,
        json_pack("{s:f, s:f, s:I, s:o, s:o, s:o, s:f, s:f}", "lr",
                  schedule_rate(&recipe->schedule, step), "grad_norm", loop->gradient_norm,
                  "samples", (json_int_t)job->state.cursor.samples, "samples_per_s",
                  json_number_or_null(rate), "flops_per_s", json_number_or_null(flops), "data_wait",
                  json_number_or_null(wait_share), "elapsed_s", job->state.train_s, "eta_s",
                  step_s * (double)(recipe->schedule.steps - step)));
    return metrics_write(&job->metrics, step, "train", fields, err);
}

static Status lead(Loop *loop, Agenda due, Error *err) {
    if (due.log) TRY(log_interval(loop, err));
    progress_update(&loop->progress, (double)loop->job->state.cursor.samples, loop->status_text);
    return periodic_tasks_run(loop->job, due.tasks, err);
}

static Status advance(Loop *loop, Error *err) {
    Job *job = loop->job;
    const double start_s = clock_now_s();
    TRY(take_step(loop, err));
    const Agenda due = plan(loop);
    Status status = due.observe ? observe(loop, err) : OK;
    const double spent_s = clock_now_s() - start_s;
    loop->interval.train_s += spent_s;
    job->state.train_s += spent_s;
    watchdog_beat();

    if (due.tasks.save || due.tasks.validate) gather_cursors(job);
    if (status == OK && cluster_leads(job->cluster)) status = lead(loop, due, err);
    TRY(cluster_agree(job->cluster, status, err));
    if (due.tasks.validate) cluster_share(job->cluster, &job->state, sizeof job->state);
    if (due.log) loop->interval = (Interval){0};
    return OK;
}

static void announce(const Job *job) {
    const DataMix *train = &job->data.train;
    const Setup *s = &job->setup;
    const double positions = (double)data_mix_usable(train);
    const int ranks = job->cluster->place.ranks;
    log_info("training %s (%s parameters) on %s, %d rank%s: %" PRId64
             " steps of %d, %.3g passes over "
             "%s positions",
             config_name(s->config), format_count((double)model_info(s->model)->parameters).text,
             s->backend->description, ranks, ranks == 1 ? "" : "s", s->recipe.schedule.steps,
             s->recipe.batch, (double)s->recipe.schedule.steps * s->recipe.batch / positions,
             format_count(positions).text);
    for (int i = 0; i < train->count && train->count > 1; i++)
        log_info("%.3g%% from %s: %.3g passes over %s", 100 * train->shares[i],
                 dataset_path(train->datasets[i]), job_epochs_of(job, i),
                 format_count((double)train->usable[i]).text);
}

static Status run_steps(Loop *loop, Error *err) {
    Job *job = loop->job;
    const bool leads = cluster_leads(job->cluster);
    if (leads) announce(job);
    TRY(cluster_agree(job->cluster, leads ? periodic_tasks_begin(job, err) : OK, err));
    const Recipe *recipe = &job->setup.recipe;
    loop->first_step_s = clock_now_s();
    loop->progress = progress_start("train", "positions", (double)job->state.cursor.samples,
                                    (double)recipe->schedule.steps * recipe->batch);
    Status status = OK;
    while (status == OK && !job_finished(job) && !must_stop(loop)) status = advance(loop, err);
    progress_finish(&loop->progress);
    if (status != ERR_NUMERIC) return status;
    return error_set(err, status,
                     "step %" PRId64 ": %s. The checkpoints in %s are from before that. Lower "
                     "train.lr or set train.clip_norm, in a new --out; --init-from a checkpoint "
                     "keeps what it has learnt",
                     job->state.step, err->message, job->options->out);
}

Status loop_run(Job *job, EndReason *reason, Error *err) {
    Loop loop = {.job = job, .first_step = job->state.step};
    if (!job_finished(job))
        TRY(run_steps(&loop, err));
    else
        TRY(cluster_agree(job->cluster, job->fell_back ? periodic_tasks_begin(job, err) : OK, err));
    if (job_finished(job))
        *reason = job_stopped_early(job) ? END_EARLY_STOP : END_STEPS;
    else
        *reason = job->stop_signal ? END_SIGNAL : END_MAX_TIME;
    return OK;
}
