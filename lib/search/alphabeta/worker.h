/* worker.h: one thread of alpha-beta. Workers search the same root and share only the table. */
#pragma once
#include <pthread.h>

#include "search/alphabeta/history.h"
#include "search/alphabeta/tt.h"
#include "search/job.h"
#include "search/value_stack.h"

enum { MAX_DEPTH = 100 };

typedef struct {
    int length;
    Move moves[POSITION_STACK_MAX_PLY + 1];
} Variation;

/* What a ply of the current line leaves for its neighbours. */
typedef struct {
    int eval; /* SCORE_NONE in check. */
    Move killer, excluded;
    MoveScores *replies; /* The history row of the move played from here. */
    int double_extensions;
    Variation best_line;
} PlyFrame;

typedef struct {
    Move move;
    int score; /* From the last search in which it was the best of its line. */
    uint64_t nodes;
    Variation line;
} RootMove;

typedef struct SearchWorker SearchWorker;

typedef struct {
    TranspositionTable tt;
    SearchWorker **workers; /* [0] runs on the caller's thread, keeps the clock and reports. */
    int worker_count;
    SearchJob *job;
    atomic_bool finished;
    SearchLine lines[MAX_MOVES];
} SearchTeam;

enum { FRAMES_BEFORE_ROOT = 2 };

struct SearchWorker {
    SearchTeam *team;
    pthread_t thread;
    ValueStack *values;
    _Atomic uint64_t nodes, tablebase_hits; /* Written by this worker alone. */
    uint64_t next_poll;                     /* In nodes. */
    bool stopped;
    int tablebase_pieces; /* 0 for no probing. */
    int root_depth, selective_depth;
    int root_move_count;
    RootMove root_moves[MAX_MOVES]; /* The best first. */
    PositionStack positions;
    PlyFrame frames[FRAMES_BEFORE_ROOT + POSITION_STACK_MAX_PLY + 2];
    History history;
};

static inline bool worker_leads(const SearchWorker *w) { return w == w->team->workers[0]; }
static inline PlyFrame *worker_frame(SearchWorker *w) {
    return &w->frames[FRAMES_BEFORE_ROOT + w->positions.ply];
}
static inline ContinuationRows frame_context(const PlyFrame *frame) {
    return (ContinuationRows){{frame[-1].replies, frame[-2].replies}};
}

static inline uint64_t counter_read(const _Atomic uint64_t *counter) {
    return atomic_load_explicit(counter, memory_order_relaxed);
}
static inline void counter_add_one(_Atomic uint64_t *counter) {
    atomic_store_explicit(counter, counter_read(counter) + 1, memory_order_relaxed);
}

/* Sets a worker up for the team's job. Call it for all before any starts. */
void worker_prepare(SearchWorker *w);
/* Looks at the limits, and sets `stopped` if one is reached. */
void worker_poll(SearchWorker *w);
/* Copies the workers' counts into the job's statistics. */
void team_count(SearchTeam *team);

/* Call on entering a node. Once it is true, scores mean nothing and must not be stored. */
static inline bool worker_must_stop(SearchWorker *w) {
    if (UNLIKELY(counter_read(&w->nodes) >= w->next_poll)) worker_poll(w);
    return w->stopped;
}

/* Plays a legal move, or passes for MOVE_NONE. */
static inline void worker_make(SearchWorker *w, Move m) {
    const Piece piece =
        m == MOVE_NONE ? NO_PIECE : positions_board(&w->positions)->squares[move_from(m)];
    worker_frame(w)->replies = &w->history.continuation[piece][move_to(m)];
    positions_push(&w->positions, m);
    __builtin_prefetch(tt_bucket(&w->team->tt, positions_hash(&w->positions)));
    w->values->push(w->values, m, positions_board(&w->positions));
    counter_add_one(&w->nodes);
}

static inline void worker_unmake(SearchWorker *w) {
    w->values->pop(w->values);
    positions_pop(&w->positions);
}

/* The net's value, corrected by history and fading as the fifty-move rule draws near. */
int worker_evaluate(SearchWorker *w);

/* Iterative deepening, until a limit or the leader ends it. */
void worker_deepen(SearchWorker *w);
/* Scores are fail-soft: they may lie outside the window, as bounds. */
int search_node(SearchWorker *w, int alpha, int beta, int depth, bool expect_cut);
/* `with_checks` also tries the safe quiet checks, at this ply only. */
int search_quiescence(SearchWorker *w, int alpha, int beta, bool with_checks);

/* Makes `line` the move followed by `rest`. */
void variation_join(Variation *line, Move first, const Variation *rest);
