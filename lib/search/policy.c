/* The move that the net itself would play, from one forward pass. */
#include <stdlib.h>

#include "search/method.h"

typedef struct {
    SearchLine lines[MAX_MOVES];
} Policy;

static Status policy_open(const MethodSetup *setup, void **state, Error *err) {
    (void)setup;
    *state = malloc(sizeof(Policy));
    return *state ? OK : error_no_memory(err);
}

static void policy_forget(void *state) { (void)state; }

static int likeliest(const Prediction *p) {
    int best = 0;
    for (int i = 1; i < p->move_count; i++)
        if (p->probabilities[i] > p->probabilities[best]) best = i;
    return best;
}

static Status policy_run(void *state, SearchJob *job, Error *err) {
    SearchLine *lines = ((Policy *)state)->lines;
    Prediction p;
    TRY(job_evaluate_root(job, &p, err));
    const int count = job_line_count(job);
    int move = job->evaluator->choose_move(job->evaluator, &p,
                                           search_options_temperature(job->options), job->rng);
    for (int i = 0; i < count; i++) {
        lines[i] = (SearchLine){.length = 1, .moves = {p.moves[move]}};
        line_set_value(&lines[i], job->evaluator, p.value, p.wdl[1]);
        if (move_mates(game_board(job->game), p.moves[move])) line_set_mate(&lines[i], true, 1);
        p.probabilities[move] = -1;
        move = likeliest(&p);
    }
    job->stats.depth = job->stats.selective_depth = 1;
    job_report(job, lines, count);
    return OK;
}

const SearchMethod method_policy = {
    .cpu_batch = 1,
    .gpu_batch = 1,
    .needs_policy = true,
    .open = policy_open,
    .close = free,
    .forget = policy_forget,
    .run = policy_run,
};
