#include <math.h>

#include "search/time_budget.h"
#include "tests/support/test.h"

enum { OVERHEAD_MS = 30, LAG_MS = 8 };

/* Plays long games in which every move takes the maximum, and then some lag. */
static void the_clock_never_runs_out(void **state) {
    (void)state;
    static const struct {
        int64_t base_ms, increment_ms;
        int period, moves;
    } controls[] = {{1000, 10, 0, 500}, {8000, 80, 0, 500}, {60000, 0, 0, 60}, {10000, 0, 40, 200}};
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        SearchLimits limits = {.has_clock = true,
                               .clock_ms = controls[i].base_ms,
                               .increment_ms = controls[i].increment_ms};
        const int period = controls[i].period;
        for (int move = 0; move < controls[i].moves; move++) {
            limits.moves_to_go = period ? period - move % period : 0;
            const TimeBudget budget = time_budget(&limits, OVERHEAD_MS);
            assert_true(budget.target_s >= 0 && budget.target_s <= budget.maximum_s);
            limits.clock_ms -= (int64_t)(budget.maximum_s * 1000) + LAG_MS;
            if (limits.clock_ms <= 0) fail_msg("control %zu: flagged on move %d", i, move + 1);
            limits.clock_ms += limits.moves_to_go == 1 ? controls[i].base_ms : limits.increment_ms;
        }
    }
}

static void spends_a_fair_share(void **state) {
    (void)state;
    const SearchLimits blitz = {.has_clock = true, .clock_ms = 180000, .increment_ms = 2000};
    assert_in_range((int)time_budget(&blitz, OVERHEAD_MS).target_s, 4, 12);
    assert_true(time_budget(&(SearchLimits){.movetime_ms = 250}, OVERHEAD_MS).maximum_s == 0.25);
    assert_true(isinf(time_budget(&(SearchLimits){.nodes = 1}, OVERHEAD_MS).maximum_s));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clock_never_runs_out),
        cmocka_unit_test(spends_a_fair_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
