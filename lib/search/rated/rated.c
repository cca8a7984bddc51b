/* Rated play: a human net's priors, tilted by alpha-beta's value of each move. Nothing is kept from
 * one move to the next, so the probabilities depend on the game and the ratings alone. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "search/method.h"
#include "search/nets.h"
#include "search/rated/strength.h"

/* Every move gets a glance. Only the contenders get a deeper look, and no other is then played. */
enum { GLANCE_DEPTH = 2, HASH_MIB = 1 };
static const float CONTENDER_SHARE = 0.02f;

typedef struct {
    Net *value_net;
    void *alphabeta;
    SearchOptions options; /* Alpha-beta's. */
    SearchJob job;
    Prediction prior;
    int count;
    SearchLine lines[MAX_MOVES];
} Rated;

static Status rated_open(const MethodSetup *setup, void **state, Error *err) {
    (void)setup;
    Rated *r = *state = calloc(1, sizeof *r);
    if (!r) return error_no_memory(err);
    /* Always the same net, whichever is loaded, or a rating would be no one strength. */
    TRY(nets_open(NET_DEFAULT, &r->value_net, err));
    r->options = search_options_default();
    r->options.multi_pv = MAX_MOVES;
    const MethodSetup values = {r->value_net, &r->options, .memory_bytes = HASH_MIB * MIB};
    return method_alphabeta.open(&values, &r->alphabeta, err);
}

static void rated_close(void *state) {
    Rated *r = state;
    if (r->alphabeta) method_alphabeta.close(r->alphabeta);
    net_free(r->value_net);
    free(r);
}

static void rated_forget(void *state) { (void)state; }

static void keep_lines(void *context, const SearchStats *stats, const SearchLine *lines,
                       int count) {
    (void)stats;
    Rated *r = context;
    r->count = count;
    memcpy(r->lines, lines, (size_t)count * sizeof *lines);
}

/* The rating sets the depth. Of the caller's limits only the clock and the signals hold. */
static Status search_lines(Rated *r, SearchJob *job, const MoveList *moves, int depth, Error *err) {
    const SearchLimits limits = {
        .depth = depth, .full_width_pv = true, .signals = job->limits->signals};
    const SearchListener listener = {keep_lines, r};
    SearchResult result;
    r->job = *job;
    r->job.root_moves = *moves;
    r->job.options = &r->options;
    r->job.limits = &limits;
    r->job.listener = &listener;
    r->job.result = &result;
    if (job->limits->has_clock) r->job.budget.maximum_s = job->budget.target_s;
    TRY(method_alphabeta.run(r->alphabeta, &r->job, err));
    job->stats.nodes += result.stats.nodes;
    job->stats.depth = result.stats.depth;
    job->stats.selective_depth = result.stats.selective_depth;
    return OK;
}

static float prior_of(const Prediction *p, Move m) {
    int at = 0;
    while (p->moves[at] != m) at++;
    return p->probabilities[at];
}

static void weigh_lines(Rated *r, Strength strength) {
    float logits[MAX_MOVES], top = -INFINITY, sum = 0;
    for (int i = 0; i < r->count; i++) {
        logits[i] =
            strength.sharpness * (logf(prior_of(&r->prior, r->lines[i].moves[0])) +
                                  strength.value_weight * strength_utility(r->lines[i].score));
        top = fmaxf(top, logits[i]);
    }
    for (int i = 0; i < r->count; i++) sum += r->lines[i].probability = expf(logits[i] - top);
    for (int i = 0; i < r->count; i++) r->lines[i].probability /= sum;
}

/* Those that a person would look at, those that the glance made likely, and the glance's best. */
static MoveList list_contenders(const Rated *r) {
    MoveList moves = {0};
    for (int i = 0; i < r->count; i++) {
        const Move m = r->lines[i].moves[0];
        if (i == 0 || fmaxf(r->lines[i].probability, prior_of(&r->prior, m)) >= CONTENDER_SHARE)
            moves.moves[moves.count++] = m;
    }
    return moves;
}

static int by_falling_probability(const void *left, const void *right) {
    const SearchLine *a = left, *b = right;
    if (a->probability != b->probability) return a->probability < b->probability ? 1 : -1;
    return a->moves[0] - b->moves[0];
}

/* The chosen line comes first, and the others by their probability. */
static void choose_line(Rated *r, SearchJob *job) {
    qsort(r->lines, (size_t)r->count, sizeof(SearchLine), by_falling_probability);
    const float temperature = search_options_temperature(job->options);
    if (temperature <= 0) return;
    float weights[MAX_MOVES];
    for (int i = 0; i < r->count; i++) weights[i] = r->lines[i].probability;
    const int at = sample_by_weight(weights, r->count, temperature, job->rng);
    const SearchLine chosen = r->lines[at];
    memmove(r->lines + 1, r->lines, (size_t)at * sizeof chosen);
    r->lines[0] = chosen;
}

static Status rated_run(void *state, SearchJob *job, Error *err) {
    Rated *r = state;
    const Strength strength = strength_at(job->options->elo);
    TRY(job_evaluate_root(job, &r->prior, err));
    method_alphabeta.forget(r->alphabeta);
    TRY(search_lines(r, job, &job->root_moves, MIN(strength.depth, GLANCE_DEPTH), err));
    weigh_lines(r, strength);
    if (strength.depth > GLANCE_DEPTH && !job_past_target(job, 1) && !job_must_stop(job)) {
        const MoveList contenders = list_contenders(r);
        TRY(search_lines(r, job, &contenders, strength.depth, err));
        weigh_lines(r, strength);
    }
    const SearchScore best = r->lines[0].score;
    choose_line(r, job);
    job_report(job, r->lines, MIN(job_line_count(job), r->count));
    job->result->position_score = best;
    return OK;
}

const SearchMethod method_rated = {
    .cpu_batch = 1,
    .gpu_batch = 1,
    .needs_policy = true,
    .open = rated_open,
    .close = rated_close,
    .forget = rated_forget,
    .run = rated_run,
};
