/* worker.h: one thread of alpha-beta. Workers search the same root and share only the table. */
#pragma once
#include <pthread.h>

#include "search/alphabeta/history.h"
#include "search/alphabeta/table.h"
#include "search/job.h"
#include "search/value_stack.h"

enum { MAX_DEPTH = 100 };

typedef struct {
    int length;
    Move moves[TRAIL_MAX_PLY + 1];
} Variation;

/* What a ply of the current line leaves for its neighbours. */
typedef struct {
    int eval; /* SCORE_NONE in check. */
    Move killer, excluded;
    MoveScores *replies; /* The history row of the move played from here. */
    int double_extensions;
    Variation best_line;
} Frame;

typedef struct {
    Move move;
    int score; /* From the last search in which it was the best of its line. */
    uint64_t nodes;
    Variation line;
} RootMove;

typedef struct Worker Worker;

typedef struct {
    Table table;
    Worker **workers; /* [0] runs on the caller's thread, keeps the clock and reports. */
    int worker_count;
    SearchJob *job;
    atomic_bool finished;
    SearchLine lines[MAX_MOVES];
} Team;

enum { FRAMES_BEFORE_ROOT = 2 };

struct Worker {
    Team *team;
    pthread_t thread;
    ValueStack *values;
    _Atomic uint64_t nodes, tablebase_hits; /* Written by this worker alone. */
    uint64_t next_poll;                     /* In nodes. */
    bool stopped;
    int tablebase_pieces; /* 0 for no probing. */
    int root_depth, selective_depth;
    int root_move_count;
    RootMove root_moves[MAX_MOVES]; /* The best first. */
    Trail trail;
    Frame frames[FRAMES_BEFORE_ROOT + TRAIL_MAX_PLY + 2];
    History history;
};

static inline bool worker_leads(const Worker *w) { return w == w->team->workers[0]; }
static inline Frame *worker_frame(Worker *w) {
    return &w->frames[FRAMES_BEFORE_ROOT + w->trail.ply];
}
static inline Context frame_context(const Frame *frame) {
    return (Context){{frame[-1].replies, frame[-2].replies}};
}

static inline uint64_t counter_read(const _Atomic uint64_t *counter) {
    return atomic_load_explicit(counter, memory_order_relaxed);
}
static inline void counter_add_one(_Atomic uint64_t *counter) {
    atomic_store_explicit(counter, counter_read(counter) + 1, memory_order_relaxed);
}

/* Sets a worker up for the team's job. Call it for all before any starts. */
void worker_prepare(Worker *w);
/* Looks at the limits, and sets `stopped` if one is reached. */
void worker_poll(Worker *w);
/* Copies the workers' counts into the job's statistics. */
void team_count(Team *team);

/* Call on entering a node. Once it is true, scores mean nothing and must not be stored. */
static inline bool worker_must_stop(Worker *w) {
    if (UNLIKELY(counter_read(&w->nodes) >= w->next_poll)) worker_poll(w);
    return w->stopped;
}

/* Plays a legal move, or passes for MOVE_NONE. */
static inline void worker_make(Worker *w, Move m) {
    const Piece piece = m == MOVE_NONE ? NO_PIECE : trail_board(&w->trail)->squares[move_from(m)];
    worker_frame(w)->replies = &w->history.following[piece][move_to(m)];
    trail_push(&w->trail, m);
    __builtin_prefetch(table_bucket(&w->team->table, trail_hash(&w->trail)));
    w->values->push(w->values, m, trail_board(&w->trail));
    counter_add_one(&w->nodes);
}

static inline void worker_unmake(Worker *w) {
    w->values->pop(w->values);
    trail_pop(&w->trail);
}

/* The net's value, corrected by history and fading as the fifty-move rule draws near. */
int worker_evaluate(Worker *w);

/* Iterative deepening, until a limit or the leader ends it. */
void worker_deepen(Worker *w);
/* Scores are fail-soft: they may lie outside the window, as bounds. */
int search_node(Worker *w, int alpha, int beta, int depth, bool expect_cut);
/* `with_checks` also tries the safe quiet checks, at this ply only. */
int search_quiescence(Worker *w, int alpha, int beta, bool with_checks);

/* Makes `line` the move followed by `rest`. */
void variation_join(Variation *line, Move first, const Variation *rest);
