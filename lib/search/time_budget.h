/* time_budget.h: how much of the clock one move may use. */
#pragma once
#include "search/search_limits.h"

/* Seconds from the start of the search; INFINITY where there is no limit. */
typedef struct {
    double target_s;  /* What a move should cost on average. A search may stretch or shrink it. */
    double maximum_s; /* Never to be passed. */
} TimeBudget;

TimeBudget time_budget(const SearchLimits *limits, int move_overhead_ms);
