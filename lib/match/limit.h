/* limit.h: how long a player may think. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define LIMIT_MAX_NODES 1e12
#define LIMIT_MAX_MS 1e9
enum { LIMIT_MAX_DEPTH = 1000 };

/* Zero is no such limit. The first one reached ends a search. */
typedef struct {
    int64_t nodes, depth, movetime_ms;
    int64_t base_ms, increment_ms, period_moves; /* base_ms comes anew every period_moves. */
} Limit;

static inline bool limit_has_clock(const Limit *l) { return l->base_ms > 0 || l->increment_ms > 0; }
static inline bool limit_is_timed(const Limit *l) {
    return limit_has_clock(l) || l->movetime_ms > 0;
}
static inline bool limit_is_set(const Limit *l) {
    return limit_is_timed(l) || l->nodes > 0 || l->depth > 0;
}

/* Whether the name is nodes, depth, movetime or tc. */
bool limit_is_name(const char *name);
/* Sets one of those. A tc is [MOVES/][MINUTES:]SECONDS[+INCREMENT]. */
MUST_CHECK Status limit_set(Limit *limit, const char *name, const char *value, Error *err);

typedef struct {
    char text[160];
} LimitText;
LimitText limit_describe(const Limit *limit);     /* "nodes=100 tc=8+0.08" */
LimitText limit_time_control(const Limit *limit); /* As PGN's tag has it. */
