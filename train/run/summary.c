#include "train/run/summary.h"

#include <inttypes.h>
#include <math.h>

#include "base/format.h"

static const struct {
    const char *name, *words;
} REASONS[] = {
    [END_STEPS] = {"steps", "finished"},
    [END_EARLY_STOP] = {"early_stop", "finished early: the validation loss stopped falling"},
    [END_SIGNAL] = {"signal", "stopped by a signal; the same command carries on"},
    [END_MAX_TIME] = {"max_time", "stopped by --max-time; the same command carries on"},
};

static double samples_per_s(const RunState *state) {
    return (double)state->cursor.samples / state->train_s;
}

static json_t *summary_json(const Job *job, EndReason reason) {
    const RunState *state = &job->state;
    const bool validated = state->best_step >= 0;
    return json_pack("{s:I, s:I, s:o, s:o, s:o, s:f, s:o?, s:o?, s:b, s:s}", "steps",
                     (json_int_t)state->step, "samples", (json_int_t)state->cursor.samples,
                     "first_loss", json_number_or_null(history_first_loss(&job->history)),
                     "last_loss", json_number_or_null(history_last_loss(&job->history)),
                     "samples_per_s", json_number_or_null(samples_per_s(state)), "elapsed_s",
                     state->train_s, "best_step", validated ? json_integer(state->best_step) : NULL,
                     "best_val_loss", validated ? json_real(state->best_loss) : NULL, "finished",
                     job_finished(job), "ended_by", REASONS[reason].name);
}

static void print_table(const Job *job, EndReason reason) {
    const RunState *state = &job->state;
    printf("run         %s: %s\n", job->options->out, REASONS[reason].words);
    printf("steps       %" PRId64 " of %" PRId64 "\n", state->step,
           job->setup.recipe.schedule.steps);
    printf("positions   %s in %s, %s/s\n", format_count((double)state->cursor.samples).text,
           format_duration(state->train_s).text, format_count(samples_per_s(state)).text);
    printf("loss        %.4f in the first tenth, %.4f in the last\n",
           history_first_loss(&job->history), history_last_loss(&job->history));
    if (state->best_step >= 0)
        printf("validation  %.4f at step %" PRId64 ", kept as " RUN_BEST "\n", state->best_loss,
               state->best_step);
}

Status summary_report(const Job *job, EndReason reason, bool json, Error *err) {
    Path path;
    TRY(run_folder_path(&job->folder, RUN_SUMMARY, &path, err));
    TRY(json_write_file(path.text, summary_json(job, reason), err));
    if (json) return json_print_line(stdout, summary_json(job, reason), err);
    print_table(job, reason);
    return OK;
}
