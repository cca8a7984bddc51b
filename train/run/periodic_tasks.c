#include "train/run/periodic_tasks.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "train/run/provenance.h"
#include "train/run/supervision.h"
#include "train/step/learner_state.h"

static Status capture(Job *job, Checkpoint *checkpoint, Error *err) {
    TRY(metrics_sync(&job->metrics, &job->state.metrics_bytes, err));
    TRY(config_copy(job->setup.config, &checkpoint->config, err));
    TRY(run_state_save(&job->state, &job->history, checkpoint, err));
    return learner_save(&job->learner, job->state.step, checkpoint, err);
}

static Status save(Job *job, Error *err) {
    const RunState *state = &job->state;
    /* Until a validation has picked one, the newest checkpoint is the best known. */
    const SaveRule rule = {.best = state->best_step < 0 || state->best_step == state->step,
                           .keep_last = job->setup.recipe.keep_last,
                           .keep_every = job->setup.recipe.keep_every};
    Checkpoint checkpoint = {0};
    Status status = capture(job, &checkpoint, err);
    if (status == OK) status = run_folder_save(&job->folder, &checkpoint, rule, err);
    checkpoint_free(&checkpoint);
    job->saved_s = clock_now_s();
    return status;
}

static void announce_validation(const Job *job, const Losses *losses) {
    const Model *model = job->setup.model;
    const double top1 = losses_top1(model, losses);
    char accuracy[32] = "";
    if (isfinite(top1)) snprintf(accuracy, sizeof accuracy, ", top-1 %.1f%%", 100 * top1);
    log_info("step %" PRId64 ": validation loss %.4f%s%s", job->state.step,
             losses_total(model, losses), accuracy,
             job->state.best_step == job->state.step ? " (best)" : "");
}

static Status validate(Job *job, Error *err) {
    RunState *state = &job->state;
    Losses losses;
    TRY(learner_fetch_playing_weights(&job->learner, state->step, err));
    TRY(validator_run(&job->validator, job->learner.host, watchdog_beat, &losses, err));
    const double loss = losses_total(job->setup.model, &losses);
    if (state->best_step < 0 || loss < state->best_loss) {
        state->best_step = state->step;
        state->best_loss = loss;
        state->stale_validations = 0;
    } else {
        state->stale_validations++;
    }
    announce_validation(job, &losses);
    json_t *fields = json_object();
    losses_to_json(job->setup.model, &losses, "val_", fields);
    return metrics_write(&job->metrics, state->step, "validation", fields, err);
}

/* A loss on other positions is no score to beat. Without best.h5, the next validation is the best.
 */
static Status rescore_best(Job *job, Error *err) {
    Path path;
    Weights tensors;
    TRY(run_folder_path(&job->folder, RUN_BEST, &path, err));
    const bool is_read =
        checkpoint_or_net_read_weights(path.text, &tensors, err) == OK &&
        weights_to_flat(model_graph(job->setup.model), &tensors, job->learner.host, err) == OK;
    weights_free(&tensors);
    if (!is_read || job->validator.count == 0) {
        job->state.best_step = -1;
        return OK;
    }
    Losses losses;
    TRY(validator_run(&job->validator, job->learner.host, watchdog_beat, &losses, err));
    job->state.best_loss = losses_total(job->setup.model, &losses);
    return OK;
}

static Status play_gate(Job *job, json_t *fields, Buffer *text, Error *err) {
    Path best;
    TRY(run_folder_path(&job->folder, RUN_BEST, &best, err));
    Net *net;
    TRY(learner_make_net(&job->learner, job->state.step, &net, err));
    const Status status = gate_run(&job->gate, net, best.text, fields, text, err);
    net_free(net);
    return status;
}

/* A gate that fails is no reason to lose a night's training. */
static Status gate(Job *job, Error *err) {
    json_t *fields = json_object();
    Buffer text = {0};
    if (play_gate(job, fields, &text, err) != OK) log_warning("the gate failed: %s", err->message);
    if (text.size > 0) log_info("step %" PRId64 ": gate%s", job->state.step, buffer_text(&text));
    buffer_free(&text);
    if (json_object_size(fields) > 0)
        return metrics_write(&job->metrics, job->state.step, "gate", fields, err);
    json_decref(fields);
    return OK;
}

Status periodic_tasks_run(Job *job, PeriodicTasks tasks, Error *err) {
    /* First, or a new best would be matched against itself. */
    if (tasks.gate) TRY(gate(job, err));
    if (tasks.validate) TRY(validate(job, err));
    const bool new_best = tasks.validate && job->state.best_step == job->state.step;
    return tasks.save || new_best || job_finished(job) ? save(job, err) : OK;
}

static Status claim_folder(Job *job, Error *err) {
    if (job->folder.dir) return job->options->restart ? run_folder_clear(&job->folder, err) : OK;
    TRY(run_folder_open(&job->folder, job->options->out, err));
    Path metrics;
    TRY(run_folder_path(&job->folder, RUN_METRICS, &metrics, err));
    if (!path_exists(metrics.text)) return OK;
    return error_set(err, ERR_IO, "%s: another job has just used this folder", job->folder.dir);
}

Status periodic_tasks_begin(Job *job, Error *err) {
    const RunState *state = &job->state;
    TRY(claim_folder(job, err));
    TRY(metrics_open(&job->metrics, &job->folder, state->step, state->metrics_bytes, err));
    TRY(provenance_write(job, err));
    Path summary;
    TRY(run_folder_path(&job->folder, RUN_SUMMARY, &summary, err));
    unlink(summary.text); /* It tells how the previous start ended. */
    if (state->version == 1 && state->best_step >= 0) TRY(rescore_best(job, err));
    if (state->step > 0) return job->fell_back ? save(job, err) : OK;
    TRY(save(job, err));
    /* Fine-tuning has a score to beat. */
    const bool baseline =
        job->options->init_from && job->validate_every > 0 && state->best_step < 0;
    return periodic_tasks_run(job, (PeriodicTasks){.validate = baseline}, err);
}
