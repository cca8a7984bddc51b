#include "search/time_budget.h"

#include <math.h>

#include "base/macros.h"

enum { PLANNED_MOVES = 25 }; /* In sudden death, plan as if this many moves always remain. */

static TimeBudget budget_from_clock(const SearchLimits *limits, double overhead_s) {
    const double clock_s = (double)limits->clock_ms / 1000;
    const double increment_s = fmax((double)limits->increment_ms / 1000, 0);
    const int moves = limits->moves_to_go > 0 ? MIN(limits->moves_to_go, 40) : PLANNED_MOVES;
    /* Every planned move pays the overhead, and all but this one earn the increment first. */
    const double planned_s = clock_s + (moves - 1) * increment_s - (moves + 1) * overhead_s;
    const double spendable_s = fmax(clock_s - overhead_s, 0);
    /* A short clock still gets a little, where the overhead alone would use it all. */
    const double share_s = fmax(planned_s / moves, spendable_s / (4 * moves));
    const double maximum_s = fmin(4 * share_s, spendable_s * (moves == 1 ? 0.9 : 0.6));
    return (TimeBudget){fmin(share_s, maximum_s), maximum_s};
}

TimeBudget time_budget(const SearchLimits *limits, int move_overhead_ms) {
    TimeBudget budget = {INFINITY, INFINITY};
    if (limits->has_clock) budget = budget_from_clock(limits, move_overhead_ms / 1000.0);
    if (limits->movetime_ms != 0)
        budget.maximum_s = fmin(budget.maximum_s, (double)limits->movetime_ms / 1000);
    return budget;
}
