#include <math.h>

#include "base/rng.h"
#include "eval/scoring/scorecard.h"
#include "tests/support/test.h"

static void ranks_the_played_move(void **state) {
    (void)state;
    const Prediction prediction = {5, {11, 12, 13, 14, 15}, {0.1f, 0.3f, 0.3f, 0.2f, 0.1f}};
    static const struct {
        Move played;
        double top1, top3, probability;
    } cases[] = {{12, 1, 1, 0.3}, {13, 0, 1, 0.3}, {14, 0, 1, 0.2}, {11, 0, 0, 0.1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Marks marks = marks_of_policy(&(Sample){.move = cases[i].played}, &prediction);
        assert_true(marks.metrics[METRIC_TOP1] == cases[i].top1 &&
                    marks.metrics[METRIC_TOP3] == cases[i].top3);
        assert_float_equal(marks.metrics[METRIC_LOG_LOSS], -log(cases[i].probability), 1e-6);
    }
    assert_true(isnan(marks_of_policy(&(Sample){0}, &prediction).metrics[METRIC_TOP1]));
}

/* Here most of the variance lies between games: an interval over positions would be far too narrow.
 */
static void intervals_cover_the_mean_of_correlated_positions(void **state) {
    (void)state;
    enum { TRIALS = 1000, GAMES = 100 };
    Rng rng = rng_seeded(3, 0);
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Mean mean = {0};
        for (int game = 0; game < GAMES; game++) {
            const double level = rng_uniform(&rng);
            for (int left = 5 + (int)rng_below(&rng, 40); left > 0; left--)
                mean_add(&mean, game, rng_uniform(&rng) < level);
        }
        covered += fabs(mean_value(&mean) - 0.5) <= mean_err95(&mean);
    }
    assert_in_range(covered, 925, 970);
}

static void one_game_gives_no_interval(void **state) {
    (void)state;
    Mean mean = {0};
    assert_true(isnan(mean_value(&mean)));
    mean_add(&mean, 4, 0);
    mean_add(&mean, 4, 1);
    mean_add(&mean, 5, NAN);
    assert_true(mean_value(&mean) == 0.5 && isnan(mean_err95(&mean)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_the_played_move),
        cmocka_unit_test(intervals_cover_the_mean_of_correlated_positions),
        cmocka_unit_test(one_game_gives_no_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
