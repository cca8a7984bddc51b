#include <stdlib.h>

#include "shard/draw.h"
#include "tests/shard/numbered_games.h"

enum { GAMES = 6000, PLIES = 40, LAST_WITH_EVALS = 300 };

static Error err;
static Dataset *dataset;

static int set_up(void **state) {
    (void)state;
    const NumberedGames games = {
        .count = GAMES, .plies = PLIES, .evals_from = GAMES - LAST_WITH_EVALS};
    return dataset_open(write_numbered_games("games", games).text, &dataset, &err);
}

static int tear_down(void **state) {
    (void)state;
    dataset_close(dataset);
    return 0;
}

static bool has_eval(const Sample *sample, void *context) {
    return !context && sample->eval != EVAL_NONE;
}

static bool is_black_to_move(const Sample *sample, void *context) {
    return !context && sample->board.side == BLACK;
}

static bool is_the_one(const Sample *sample, void *context) {
    return !context && numbered_game(sample) == 1234 && sample->board.ply == 7;
}

static Draw draw_with(DrawOptions options) {
    Draw draw;
    ASSERT_OK(dataset_draw(dataset, &options, &draw, &err), err);
    return draw;
}

static void a_draw_is_even_and_in_stored_order(void **state) {
    (void)state;
    enum { LIMIT = 4000, PARTS = 20 };
    for (uint64_t max_read = 0; max_read <= 60000; max_read += 60000) {
        Draw draw = draw_with(
            (DrawOptions){.selector.keep = is_black_to_move, .limit = LIMIT, .max_read = max_read});
        assert_int_equal(draw.count, LIMIT);
        assert_int_equal(draw.is_estimate, max_read > 0);
        const int slack = max_read > 0 ? GAMES * PLIES / 40 : 0;
        assert_in_range(draw.total, GAMES * PLIES / 2 - slack, GAMES * PLIES / 2 + slack);
        int parts[PARTS] = {0};
        for (size_t i = 0; i < draw.count; i++) {
            const Sample *sample = &draw.samples[i];
            const int game = numbered_game(sample), before = i > 0 ? numbered_game(sample - 1) : -1;
            assert_true(game > before ||
                        (game == before && sample->board.ply > sample[-1].board.ply));
            assert_int_equal(sample->starts_game, game != before);
            assert_int_equal(sample->board.side, BLACK);
            parts[game * PARTS / GAMES]++;
        }
        for (int i = 0; i < PARTS; i++) assert_in_range(parts[i], 140, 260);
        draw_free(&draw);
    }
}

static void the_seed_alone_decides(void **state) {
    (void)state;
    Draw draws[3];
    for (int i = 0; i < 3; i++) draws[i] = draw_with((DrawOptions){.limit = 50, .seed = i / 2});
    assert_memory_equal(draws[0].games, draws[1].games, 50 * sizeof(uint64_t));
    assert_memory_not_equal(draws[0].games, draws[2].games, 50 * sizeof(uint64_t));
    for (int i = 0; i < 3; i++) draw_free(&draws[i]);
}

static void counts_are_right(void **state) {
    (void)state;
    static const struct {
        const char *why;
        DrawOptions options;
        uint64_t total, count;
    } cases[] = {
        {"fewer than the limit",
         {.selector = {has_eval, .labels = LABEL_EVAL}, .limit = SIZE_MAX},
         LAST_WITH_EVALS * PLIES,
         LAST_WITH_EVALS * PLIES},
        {"the index finds the few with evals, so all are read",
         {.selector = {has_eval, .labels = LABEL_EVAL}, .max_read = 13000},
         LAST_WITH_EVALS * PLIES,
         0},
        {"a position filter", {.selector.filter.skip_plies = 10}, GAMES * (PLIES - 10), 0},
        {"all that was read is wanted", {.max_read = 5000}, GAMES * PLIES, 0},
        {"one that the stretches miss",
         {.selector.keep = is_the_one, .limit = 9, .max_read = 1},
         1,
         1},
        {"an empty split", {.split = SPLIT_VAL, .limit = 9}, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Draw draw = draw_with(cases[i].options);
        if (draw.total != cases[i].total || draw.count != cases[i].count)
            fail_msg("%s: %zu of %zu", cases[i].why, draw.count, (size_t)draw.total);
        draw_free(&draw);
    }
}

static void games_can_be_left_out(void **state) {
    (void)state;
    GameSet set = {0};
    Draw some = draw_with((DrawOptions){.limit = 1000});
    for (size_t i = 0; i < some.count; i++) ASSERT_OK(game_set_add(&set, some.games[i], &err), err);
    assert_int_equal(draw_with((DrawOptions){.selector.without = &set}).total,
                     (GAMES - set.count) * PLIES);
    ASSERT_OK(game_set_add_split(&set, dataset, SPLIT_ALL, &err), err);
    assert_int_equal(set.count, GAMES);
    draw_free(&some);
    game_set_free(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_draw_is_even_and_in_stored_order),
        cmocka_unit_test(the_seed_alone_decides),
        cmocka_unit_test(counts_are_right),
        cmocka_unit_test(games_can_be_left_out),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
