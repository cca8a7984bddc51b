#include "train/run/dry_run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/format.h"

enum { MAX_TIMED_STEPS = 256 };
static const double ENOUGH_S = 0.5;

typedef struct {
    double step_s, total_s, epochs;
    size_t checkpoint_bytes;
} RunEstimate;

static Status time_steps(Job *job, int count, double *seconds, Error *err) {
    const double start_s = clock_now_s();
    for (int i = 0; i < count; i++) {
        const StepInput *input;
        TRY(cluster_agree(job->cluster, feeder_take(job->feeder, &input, err), err));
        const int64_t step = ++job->state.step;
        learner_step(&job->learner, input->passes, MIN(step, job->setup.recipe.schedule.steps));
    }
    Losses losses;
    double gradient_norm;
    TRY(learner_observe(&job->learner, &losses, &gradient_norm, err));
    *seconds = clock_now_s() - start_s;
    cluster_share(job->cluster, seconds, sizeof *seconds);
    return OK;
}

static size_t checkpoint_bytes(const Job *job) {
    size_t arrays = 1;
    for (OptimizerArray array = OPTIMIZER_FIRST_MOMENT; array <= OPTIMIZER_EMA; array++)
        arrays += optimizer_has(job->learner.optimizer, array);
    return arrays * graph_weight_count(model_graph(job->setup.model)) * sizeof(float);
}

static Status estimate_run(Job *job, RunEstimate *estimate, Error *err) {
    double seconds;
    TRY(time_steps(job, 1, &seconds, err)); /* The first step also fills the pool and the caches. */
    int count = 1;
    for (;; count *= 2) {
        TRY(time_steps(job, count, &seconds, err));
        if (seconds >= ENOUGH_S || count >= MAX_TIMED_STEPS) break;
    }
    const Recipe *recipe = &job->setup.recipe;
    const double steps = (double)recipe->schedule.steps;
    *estimate = (RunEstimate){
        .step_s = seconds / count,
        .total_s = steps * seconds / count,
        .epochs = steps * recipe->batch / (double)data_mix_usable(&job->data.train),
        .checkpoint_bytes = checkpoint_bytes(job),
    };
    return OK;
}

static Status print_json(const Job *job, const RunEstimate *e, Error *err) {
    const Setup *s = &job->setup;
    return json_print_line(
        stdout,
        json_pack("{s:I, s:I, s:o, s:i, s:I, s:I, s:I, s:i, s:i, s:I, s:f, s:f, s:f}", "parameters",
                  (json_int_t)graph_trainable_count(model_graph(s->model)), "flops_per_position",
                  (json_int_t)model_info(s->model)->flops_per_position, "device",
                  json_text(s->backend->description), "ranks", job->cluster->place.ranks,
                  "memory_bytes", (json_int_t)job->learner.memory_bytes, "checkpoint_bytes",
                  (json_int_t)e->checkpoint_bytes, "steps", (json_int_t)s->recipe.schedule.steps,
                  "batch", s->recipe.batch, "accumulate", s->recipe.accumulate, "positions",
                  (json_int_t)data_mix_usable(&job->data.train), "epochs", e->epochs,
                  "samples_per_s", s->recipe.batch / e->step_s, "estimated_s", e->total_s),
        err);
}

static Status print_table(const Job *job, const RunEstimate *e, Error *err) {
    const Setup *s = &job->setup;
    char *nodes;
    TRY(model_summary(s->model, &nodes, err));
    printf("%s\n", nodes);
    free(nodes);
    printf("training    %zu parameters on %s\n", graph_trainable_count(model_graph(s->model)),
           s->backend->description);
    printf("memory      %s on each rank's device; %s a checkpoint\n",
           format_bytes((double)job->learner.memory_bytes).text,
           format_bytes((double)e->checkpoint_bytes).text);
    printf("steps       %" PRId64 " of %d positions: %.3g passes over %s\n",
           s->recipe.schedule.steps, s->recipe.batch, e->epochs,
           format_count((double)data_mix_usable(&job->data.train)).text);
    const DataMix *train = &job->data.train;
    for (int i = 0; i < train->count && train->count > 1; i++)
        printf("data        %.3g%% from %s: %.3g passes over %s\n", 100 * train->shares[i],
               dataset_path(train->datasets[i]), job_epochs_of(job, i),
               format_count((double)train->usable[i]).text);
    if (job->validate_every > 0)
        printf("validation  %d positions every %" PRId64 " steps\n", job->validator.count,
               job->validate_every);
    printf("time        about %s, at %s positions/s\n", format_duration(e->total_s).text,
           format_count(s->recipe.batch / e->step_s).text);
    return OK;
}

Status dry_run(Job *job, bool json, Error *err) {
    RunEstimate estimate;
    TRY(estimate_run(job, &estimate, err));
    if (!cluster_leads(job->cluster)) return OK;
    return json ? print_json(job, &estimate, err) : print_table(job, &estimate, err);
}
