#include "search/alphabeta/worker.h"

#include <string.h>

#include "search/alphabeta/mop_up.h"

enum { FAST_POLL_NODES = 512 };

static uint64_t nodes_to_next_poll(const SearchWorker *w, uint64_t team_nodes) {
    const uint64_t interval = w->values->is_incremental ? FAST_POLL_NODES : 1;
    const uint64_t limit = w->team->job->limits->nodes;
    return limit && worker_leads(w) ? MIN(interval, limit - MIN(limit, team_nodes)) : interval;
}

void worker_prepare(SearchWorker *w) {
    const SearchJob *job = w->team->job;
    atomic_store(&w->nodes, 0);
    atomic_store(&w->tablebase_hits, 0);
    w->next_poll = nodes_to_next_poll(w, 0);
    w->stopped = false;
    w->root_depth = w->selective_depth = 0;
    /* With the root in the tables, every move searched has one result, and probes tell nothing. */
    const bool probes = job->has_tablebases && job->root_verdict == TABLEBASE_UNKNOWN;
    w->tablebase_pieces = probes ? tablebase_max_pieces() : 0;
    w->positions = job->positions;
    for (size_t i = 0; i < COUNT_OF(w->frames); i++)
        w->frames[i] =
            (PlyFrame){.eval = SCORE_NONE, .replies = &w->history.continuation[NO_PIECE][0]};
    Sample root;
    positions_sample(&w->positions, &root);
    w->values->line = &w->positions;
    w->values->reset(w->values, positions_board(&w->positions), &root);
}

void team_count(SearchTeam *team) {
    SearchStats *stats = &team->job->stats;
    stats->nodes = 0;
    stats->tablebase_hits = team->job->root_verdict != TABLEBASE_UNKNOWN;
    for (int i = 0; i < team->worker_count; i++) {
        stats->nodes += counter_read(&team->workers[i]->nodes);
        stats->tablebase_hits += counter_read(&team->workers[i]->tablebase_hits);
    }
}

void worker_poll(SearchWorker *w) {
    SearchTeam *team = w->team;
    const SearchJob *job = team->job;
    uint64_t team_nodes = 0;
    bool is_over = w->values->status != OK;
    if (worker_leads(w)) {
        team_count(team);
        team_nodes = job->stats.nodes;
        is_over |= job_must_stop(job) || (job->limits->nodes && team_nodes >= job->limits->nodes);
    }
    if (is_over) atomic_store(&team->finished, true);
    w->stopped = atomic_load(&team->finished);
    w->next_poll = counter_read(&w->nodes) + nodes_to_next_poll(w, team_nodes);
}

int worker_evaluate(SearchWorker *w) {
    const Board *b = positions_board(&w->positions);
    const int value = mop_up_applies(b) ? mop_up_value(b) : w->values->evaluate(w->values);
    const int faded = value * (200 - MIN(b->halfmove_clock, 100)) / 200;
    return faded + history_correction(&w->history, b);
}

void variation_join(Variation *line, Move first, const Variation *rest) {
    line->moves[0] = first;
    memcpy(line->moves + 1, rest->moves, (size_t)rest->length * sizeof(Move));
    line->length = rest->length + 1;
}
