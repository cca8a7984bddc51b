/* Rated play, with the built-in nets. */
#include <math.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "chess/move_text.h"
#include "search/nets.h"
#include "search/rated/strength.h"
#include "search/search.h"
#include "tests/support/test.h"

static const char *const FREE_QUEEN =
    "rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq - 0 3";

typedef struct {
    Net *net;
    Search *search;
    Game game;
    int count;
    SearchLine lines[MAX_MOVES];
} RatedRig;

static void keep(void *context, const SearchStats *stats, const SearchLine *lines, int count) {
    (void)stats;
    RatedRig *rig = context;
    for (rig->count = 0; rig->count < count; rig->count++)
        rig->lines[rig->count] = lines[rig->count];
}

static void set(RatedRig *rig, const char *name, const char *value) {
    Error err;
    ASSERT_OK(search_set_option(rig->search, name, value, &err), err);
}

static RatedRig *open_rig(const char *fen, const char *elo) {
    Error err;
    RatedRig *rig = calloc(1, sizeof *rig);
    Board board;
    ASSERT_OK(fen_parse(fen, &board, &err), err);
    ASSERT_OK(game_reset(&rig->game, &board, &err), err);
    ASSERT_OK(nets_open(NET_DEFAULT, &rig->net, &err), err);
    ASSERT_OK(search_create(rig->net, NULL, &rig->search, &err), err);
    set(rig, "Device", "cpu");
    set(rig, "MultiPV", "256");
    set(rig, "UCI_LimitStrength", "true");
    set(rig, "UCI_Elo", elo);
    return rig;
}

static void close_rig(RatedRig *rig) {
    search_free(rig->search);
    net_free(rig->net);
    game_free(&rig->game);
    free(rig);
}

static Move choose(RatedRig *rig, SearchLimits limits) {
    Error err;
    SearchResult result;
    const SearchListener listener = {keep, rig};
    ASSERT_OK(search_run(rig->search, &rig->game, &limits, &listener, &result, &err), err);
    return result.best;
}

static float probability_of(const RatedRig *rig, Move m) {
    for (int i = 0; i < rig->count; i++)
        if (rig->lines[i].moves[0] == m) return rig->lines[i].probability;
    return 0;
}

static float probability_of_others(const RatedRig *rig, Move m) {
    float sum = 0;
    for (int i = 0; i < rig->count; i++)
        sum += rig->lines[i].moves[0] == m ? 0 : rig->lines[i].probability;
    return sum;
}

static void moves_are_drawn_as_the_lines_say(void **state) {
    (void)state;
    enum { DRAWS = 300 };
    RatedRig *rig = open_rig(FEN_START, "1200");
    set(rig, "Temperature", "0");
    const Move likeliest = choose(rig, (SearchLimits){0});
    const double p = rig->lines[0].probability;
    assert_true(p > 0.2 && p < 0.9);
    set(rig, "Temperature", "auto");
    int hits = 0;
    for (int i = 0; i < DRAWS; i++) hits += choose(rig, (SearchLimits){0}) == likeliest;
    assert_true(fabs(hits - DRAWS * p) < 4 * sqrt(DRAWS * p * (1 - p)));
    close_rig(rig);
}

static void probabilities_ignore_limits_and_earlier_searches(void **state) {
    (void)state;
    RatedRig *rig = open_rig(FEN_START, "2400");
    const Move m = choose(rig, (SearchLimits){.nodes = 1});
    const float first = probability_of(rig, m);
    choose(rig, (SearchLimits){.depth = 20});
    assert_true(first > 0 && probability_of(rig, m) == first);
    close_rig(rig);
}

static void a_higher_rating_misses_a_free_queen_less(void **state) {
    (void)state;
    float missed = 1;
    for (const char *const *elo = (const char *[]){"600", "1200", "1800", NULL}; *elo; elo++) {
        RatedRig *rig = open_rig(FREE_QUEEN, *elo);
        choose(rig, (SearchLimits){0});
        const float now =
            probability_of_others(rig, move_from_uci(game_board(&rig->game), "f3h4", 4));
        assert_true(now < missed);
        missed = now;
        close_rig(rig);
    }
    assert_true(missed < 0.01f);
}

static void a_stopped_search_still_moves(void **state) {
    (void)state;
    RatedRig *rig = open_rig(FREE_QUEEN, "3000");
    SearchSignals signals = {.stop = true};
    assert_int_not_equal(choose(rig, (SearchLimits){.signals = &signals}), MOVE_NONE);
    close_rig(rig);
}

static void a_better_score_is_always_worth_more(void **state) {
    (void)state;
    static const SearchScore rising[] = {{true, -1},    {true, -9},    {false, -3000}, {false, 0},
                                         {false, 1500}, {false, 1600}, {true, 9},      {true, 1}};
    for (size_t i = 1; i < COUNT_OF(rising); i++)
        assert_true(strength_utility(rising[i - 1]) < strength_utility(rising[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_are_drawn_as_the_lines_say),
        cmocka_unit_test(probabilities_ignore_limits_and_earlier_searches),
        cmocka_unit_test(a_higher_rating_misses_a_free_queen_less),
        cmocka_unit_test(a_stopped_search_still_moves),
        cmocka_unit_test(a_better_score_is_always_worth_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
