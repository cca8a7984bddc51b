/* gpu-steps: takes training steps on the GPU for scripts/gpu-cost, and says on standard output
 * where the last begins. By then the step is a replayed graph, and nothing is still being set up.
 */
#include <stdlib.h>

#include "model/random_games.h"
#include "train/step/learner.h"
#include "train/step/setup.h"

enum { STEPS = 3 };

static SetupOptions args;
static const Option options[] = {OPTION_ROW_BATCH(args), OPTION_ROW_SET(args), {0}};

static Status announce(const Setup *setup, Error *err) {
    TRY(json_print_line(stdout,
                        json_pack("{s:o, s:i, s:i}", "name", json_text(config_name(setup->config)),
                                  "batch", setup->recipe.batch, "passes", setup->recipe.accumulate),
                        err));
    fflush(stdout);
    return OK;
}

static Status take_steps(const Setup *setup, Learner *learner, Batch *batch, Error *err) {
    Batch **passes = calloc((size_t)setup->recipe.accumulate, sizeof(Batch *));
    if (!passes) return error_no_memory(err);
    for (int i = 0; i < setup->recipe.accumulate; i++) passes[i] = batch;
    random_games_encode(setup->model, batch, setup->recipe.seed);
    Status status = OK;
    for (int step = 1; status == OK && step <= STEPS; step++) {
        if (step == STEPS) status = announce(setup, err);
        learner_step(learner, passes, step);
        if (status == OK) status = network_sync(learner->network, err);
    }
    free(passes);
    return status;
}

static Status run(Invocation *call, Error *err) {
    args.path = call->operands[0];
    Setup setup;
    Learner learner = {0};
    Batch *batch = NULL;
    Status status = setup_open(&setup, &args, err);
    if (status == OK) status = setup_open_device(&setup, "cuda", 1, 0, err);
    if (status == OK)
        status =
            learner_open(&learner, setup.model, &setup.recipe, &CLUSTER_ALONE, setup.backend, err);
    if (status == OK) status = batch_create(model_graph(setup.model), learner.rows, &batch, err);
    if (status == OK) status = take_steps(&setup, &learner, batch, err);
    batch_free(batch);
    learner_close(&learner);
    setup_close(&setup);
    return status;
}

int main(int argc, char **argv) {
    static const Command steps = {.synopsis = "CONFIG",
                                  .summary = "Take three training steps",
                                  .options = options,
                                  .min_operands = 1,
                                  .max_operands = 1,
                                  .run = run};
    static const Command *const commands[] = {&steps, NULL};
    const Program program = {"gpu-cost", "Lists what a training step costs", commands};
    return program_main(&program, argc, argv);
}
