#include <math.h>

#include "base/rng.h"
#include "match/ratings.h"
#include "tests/support/test.h"

#define ASSERT_NEAR(got, want, tolerance)       \
    if (!(fabs((got) - (want)) <= (tolerance))) \
    fail_msg("%s is %f, not %f", #got, got, (double)(want))

/* The expected values are those that fastchess 1.8.2 prints for these counts. */
static void matches_a_published_result(void **state) {
    (void)state;
    const Outcomes pairs = {PENTANOMIAL, {1, 0, 7, 2, 10}};
    const Estimate e = stats_estimate(&pairs);
    ASSERT_NEAR(sprt_llr(&(Sprt){0, 10, 0.05, 0.05, ELO_NORMALIZED}, &pairs), 0.51, 0.01);
    ASSERT_NEAR(e.elo, 190.85, 0.01);
    ASSERT_NEAR(e.elo_err95, 124.56, 0.01);
    ASSERT_NEAR(e.nelo, 215.47, 0.01);
    ASSERT_NEAR(e.nelo_err95, 107.67, 0.01);
}

static void claims_nothing_without_variance(void **state) {
    (void)state;
    const Estimate drawn = stats_estimate(&(Outcomes){PENTANOMIAL, {0, 0, 9, 0, 0}});
    assert_true(drawn.elo == 0 && isnan(drawn.elo_err95) && isnan(drawn.los_pct));
    const Estimate swept = stats_estimate(&(Outcomes){TRINOMIAL, {0, 0, 9}});
    assert_true(swept.score == 1 && isnan(swept.elo) && isnan(swept.nelo));
    ASSERT_NEAR(pow(stats_score_of_elo(swept.elo_bound95), 9), 0.05, 1e-9);
}

/* Swapping the players and the hypotheses negates the LLR, whichever counts are empty. */
static void llr_is_finite_and_symmetric(void **state) {
    (void)state;
    for (unsigned filled = 1; filled < 64; filled++) {
        Outcomes pairs = {PENTANOMIAL}, swapped = {PENTANOMIAL};
        for (int i = 0; i < PENTANOMIAL; i++)
            pairs.counts[i] = swapped.counts[4 - i] = (filled >> i & 1) * (100 + 37 * i);
        const EloModel model = filled < 32 ? ELO_NORMALIZED : ELO_LOGISTIC;
        const double llr = sprt_llr(&(Sprt){-3, SPRT_MAX_ELO, 0.05, 0.05, model}, &pairs);
        ASSERT_NEAR(sprt_llr(&(Sprt){-SPRT_MAX_ELO, 3, 0.05, 0.05, model}, &swapped), -llr, 1e-3);
    }
}

/* Half points in one game at that Elo, of which 40% are drawn. */
static int simulate_game(Rng *rng, double elo) {
    const double win = stats_score_of_elo(elo) - 0.2, u = rng_uniform(rng);
    return u < win ? 2 : u < win + 0.4 ? 1 : 0;
}

static Verdict simulate_test(Rng *rng, const Sprt *sprt, double elo) {
    Outcomes pairs = {PENTANOMIAL};
    Verdict verdict = VERDICT_UNDECIDED;
    while (verdict == VERDICT_UNDECIDED) {
        pairs.counts[simulate_game(rng, elo) + simulate_game(rng, elo)]++;
        verdict = sprt_verdict(sprt, sprt_llr(sprt, &pairs));
    }
    return verdict;
}

static void false_verdicts_stay_near_five_percent(void **state) {
    (void)state;
    enum { TRIALS = 500 };
    const double elo1 = 50, score = stats_score_of_elo(elo1);
    const double deviation = sqrt(0.15 - pow(score - 0.5, 2));
    const Sprt tests[] = {
        {0, elo1, 0.05, 0.05, ELO_LOGISTIC},
        {0, (score - 0.5) / deviation * 800 / M_LN10, 0.05, 0.05, ELO_NORMALIZED},
    };
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        Rng rng = rng_seeded(1, i);
        int false_h1 = 0, false_h0 = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            false_h1 += simulate_test(&rng, &tests[i], 0) == VERDICT_H1;
            false_h0 += simulate_test(&rng, &tests[i], elo1) == VERDICT_H0;
        }
        print_message("%s: false H1 %d and false H0 %d in %d each\n", i ? "normalized" : "logistic",
                      false_h1, false_h0, TRIALS);
        ASSERT_NEAR((double)false_h1 / TRIALS, 0.05, 0.025);
        ASSERT_NEAR((double)false_h0 / TRIALS, 0.05, 0.025);
    }
}

static void a_fit_of_two_agrees_with_their_match(void **state) {
    (void)state;
    const Encounter match = {0, 1, {PENTANOMIAL, {30, 200, 400, 300, 70}}};
    const Estimate want = stats_estimate(&match.pairs);
    RatingFit fit = {.player_count = 2, .anchor = 1, .anchor_elo = 2000};
    Error err;
    ASSERT_OK(ratings_fit(&match, 1, &fit, &err), err);
    ASSERT_NEAR(fit.ratings[0].elo, 2000 + want.elo, 1e-6);
    ASSERT_NEAR(fit.ratings[0].err95, want.elo_err95, 0.01);
    assert_true(fit.ratings[1].elo == 2000 && isnan(fit.ratings[1].err95) && !fit.assumed_draws);
}

static void error_bars_cover_the_true_ratings(void **state) {
    (void)state;
    enum { PLAYERS = 4, TRIALS = 300, PAIRS = 50 };
    static const double truth[PLAYERS] = {-90, -20, 30, 80};
    Rng rng = rng_seeded(2, 0);
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Encounter encounters[PLAYERS * PLAYERS];
        size_t count = 0;
        for (int a = 0; a < PLAYERS; a++)
            for (int b = 0; b < a; b++, count++) {
                encounters[count] = (Encounter){a, b, {PENTANOMIAL}};
                const double gap = truth[a] - truth[b];
                for (int pair = 0; pair < PAIRS; pair++)
                    encounters[count]
                        .pairs.counts[simulate_game(&rng, gap) + simulate_game(&rng, gap)]++;
            }
        RatingFit fit = {.player_count = PLAYERS, .anchor = NO_ANCHOR};
        Error err;
        ASSERT_OK(ratings_fit(encounters, count, &fit, &err), err);
        for (int a = 0; a < PLAYERS; a++)
            covered += fabs(fit.ratings[a].elo - truth[a]) <= fit.ratings[a].err95;
    }
    ASSERT_NEAR((double)covered / (PLAYERS * TRIALS), 0.95, 0.02);
}

static void a_clean_sweep_gets_a_finite_rating(void **state) {
    (void)state;
    const Encounter sweep = {0, 1, {PENTANOMIAL, {0, 0, 0, 0, 5}}};
    RatingFit fit = {.player_count = 2, .anchor = 1};
    Error err;
    ASSERT_OK(ratings_fit(&sweep, 1, &fit, &err), err);
    assert_true(fit.assumed_draws);
    ASSERT_NEAR(fit.ratings[0].elo, 400 * log10(10.5 / 0.5), 1e-6);
    fit.player_count = 3;
    ASSERT_ERROR(ratings_fit(&sweep, 1, &fit, &err), err, "players 1 and 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_published_result),
        cmocka_unit_test(claims_nothing_without_variance),
        cmocka_unit_test(llr_is_finite_and_symmetric),
        cmocka_unit_test(false_verdicts_stay_near_five_percent),
        cmocka_unit_test(a_fit_of_two_agrees_with_their_match),
        cmocka_unit_test(error_bars_cover_the_true_ratings),
        cmocka_unit_test(a_clean_sweep_gets_a_finite_rating),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
