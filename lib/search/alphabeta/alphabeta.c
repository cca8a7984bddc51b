/* The team of workers. Lazy SMP: helpers search the same tree, and help by filling the table. */
#include <string.h>

#include "base/memory.h"
#include "search/alphabeta/worker.h"
#include "search/method.h"

static Status add_worker(SearchTeam *team, const MethodSetup *setup, Error *err) {
    SearchWorker *w = memory_aligned(1, sizeof *w);
    if (!w) return error_no_memory(err);
    w->team = team;
    team->workers[team->worker_count++] = w;
    return value_stack_open(setup->net, worker_leads(w) ? setup->evaluator : NULL,
                            search_options_device(setup->options), &w->values, err);
}

static Status team_open(const MethodSetup *setup, void **state, Error *err) {
    SearchTeam *team = *state = calloc(1, sizeof(SearchTeam));
    if (!team) return error_no_memory(err);
    /* A lent evaluator serves one thread, and without its net there can be no other. */
    const int threads = setup->net ? setup->options->threads : 1;
    team->workers = calloc((size_t)threads, sizeof(SearchWorker *));
    if (!team->workers) return error_no_memory(err);
    for (int i = 0; i < threads; i++) TRY(add_worker(team, setup, err));
    return tt_allocate(&team->tt, setup->memory_bytes) ? OK : method_no_memory(setup, err);
}

static void team_close(void *state) {
    SearchTeam *team = state;
    for (int i = 0; i < team->worker_count; i++) {
        value_stack_close(team->workers[i]->values);
        free(team->workers[i]);
    }
    free(team->workers);
    tt_release(&team->tt);
    free(team);
}

static void team_forget(void *state) {
    SearchTeam *team = state;
    tt_clear(&team->tt);
    for (int i = 0; i < team->worker_count; i++) {
        SearchWorker *w = team->workers[i];
        memset(&w->history, 0, sizeof w->history);
        if (w->values->forget) w->values->forget(w->values);
    }
}

static void *help(void *worker) {
    worker_deepen(worker);
    return NULL;
}

/* Returns how many workers are running, the leader included: fewer if the system refuses more. */
static int start_helpers(SearchTeam *team) {
    int started = 1;
    for (; started < team->worker_count; started++) {
        SearchWorker *w = team->workers[started];
        if (pthread_create(&w->thread, NULL, help, w) != 0) break;
    }
    return started;
}

static Status team_run(void *state, SearchJob *job, Error *err) {
    SearchTeam *team = state;
    team->job = job;
    atomic_store(&team->finished, false);
    tt_age(&team->tt);
    for (int i = 0; i < team->worker_count; i++) worker_prepare(team->workers[i]);

    const int running = start_helpers(team);
    worker_deepen(team->workers[0]);
    atomic_store(&team->finished, true);
    for (int i = 1; i < running; i++) pthread_join(team->workers[i]->thread, NULL);

    for (int i = 0; i < running; i++) {
        const ValueStack *values = team->workers[i]->values;
        if (values->status != OK)
            return error_set(err, values->status, "%s", values->error.message);
    }
    return OK;
}

static bool team_is_incremental(const void *state) {
    return ((const SearchTeam *)state)->workers[0]->values->is_incremental;
}

const SearchMethod method_alphabeta = {
    .needs_value = true,
    .open = team_open,
    .close = team_close,
    .forget = team_forget,
    .run = team_run,
    .is_incremental = team_is_incremental,
};
