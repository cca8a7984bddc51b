/* search_limits.h: when a search must end. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "chess/movegen.h"

/* Another thread's way to steer a running search. Set both before the search starts. */
typedef struct {
    atomic_bool stop;
    atomic_bool pondering; /* While true, the time limits wait. */
} SearchSignals;

/* Zero means no such limit, and the first one reached ends the search. With none at all it runs
 * until it is stopped or has nothing left to learn. */
typedef struct {
    uint64_t nodes;
    int depth;
    int mate; /* Stop on finding a mate in this many moves, or on giving up. */
    int64_t movetime_ms;
    bool has_clock;
    int64_t clock_ms, increment_ms; /* The mover's. A clock may be zero or negative. */
    int64_t opponent_clock_ms;      /* Only for nets that see the clocks; 0 if unknown. */
    int moves_to_go;
    /* Alpha-beta tries every move at PV nodes. A shallow search may prune the one defence. */
    bool full_width_pv;
    const MoveList *root_moves; /* Search only these. Ignored if NULL or if none is legal. */
    SearchSignals *signals;     /* May be NULL. */
} SearchLimits;
