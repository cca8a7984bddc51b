#include "search/tablebase.h"
#include "tests/chess/support/positions.h"
#include "tests/search/support/material.h"
#include "tests/support/test.h"

static Search *search_with_tables(MaterialEvaluator *evaluator, const char *kind) {
    const Path tables = test_corpus_path("syzygy");
    Search *search = test_search(evaluator, kind);
    test_set_option(search, "SyzygyPath", tables.text);
    return search;
}

/* The policy here knows nothing of mating, and the defender has the tables too. */
static void wins_what_the_tables_promise(void **state) {
    (void)state;
    static const char *const wins[] = {
        "8/8/8/3k4/8/8/8/KBN5 w - -",  "8/8/8/3k4/8/8/8/KR6 w - - 60 80",
        "8/6P1/8/8/8/8/8/k1K5 w - -",  "8/k1P5/2K5/8/8/8/8/8 w - -", /* A queen would stalemate. */
        "8/8/8/8/1kpP4/8/8/7K b - d3",
    };
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = search_with_tables(&evaluator, "policy");
    for (size_t i = 0; i < COUNT_OF(wins); i++) {
        Game game = test_game(wins[i], "");
        Error err;
        while (game_ending(&game) == GAME_ONGOING)
            ASSERT_OK(game_push(&game, test_run(search, &game, (SearchLimits){0}).best, &err), err);
        if (game_ending(&game) != GAME_CHECKMATE || game.plies % 2 == 0)
            fail_msg("%s: %s", wins[i], game_ending_name(game_ending(&game)));
        game_free(&game);
    }
    search_free(search);
}

static void scores_by_the_tables(void **state) {
    (void)state;
    static const struct {
        const char *why, *fen;
        int score;
    } cases[] = {
        {"two knights cannot force mate", "8/8/8/3k4/8/8/8/KNN5 w - -", 0},
        {"too late for the fifty-move rule", "8/8/8/3k4/8/8/8/KR6 w - - 95 80", 0},
        {"lost", "8/8/8/3k4/8/8/8/KR6 b - -", -SEARCH_TABLEBASE_CP},
        {"a capture leads into a won table", "7k/8/8/n7/8/8/4P3/R3K3 w - -", SEARCH_TABLEBASE_CP},
    };
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = search_with_tables(&evaluator, "alphabeta");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Game game = test_game(cases[i].fen, "");
        const SearchResult r = test_run(search, &game, (SearchLimits){.depth = 4});
        if (r.line.score.value != cases[i].score || r.stats.tablebase_hits == 0)
            fail_msg("%s: %d", cases[i].why, r.line.score.value);
        game_free(&game);
    }
    search_free(search);
}

static void refuses_what_fathom_would_exit_on(void **state) {
    (void)state;
    const Path folder = test_path("");
    Error err;
    ASSERT_ERROR(tablebase_switch("", folder.text, &err), err, "no .rtbw file");
    test_file("KQvK.rtbw", "\x71\xe8\x23\x5d cut short", 14);
    ASSERT_ERROR(tablebase_switch("", folder.text, &err), err, "KQvK.rtbw is not a whole");
}

static void shares_one_set_of_tables(void **state) {
    (void)state;
    const Path tables = test_corpus_path("syzygy"), respelt = test_corpus_path("syzygy/");
    Error err;
    ASSERT_OK(tablebase_switch("", tables.text, &err), err);
    ASSERT_OK(tablebase_switch("", tables.text, &err), err);
    ASSERT_ERROR(tablebase_switch(tables.text, respelt.text, &err), err, "already uses");
    tablebase_release(tables.text);
    ASSERT_OK(tablebase_switch(tables.text, respelt.text, &err), err);
    const Board board = test_board("8/8/8/3k4/8/8/8/KR6 w - -");
    assert_int_equal(tablebase_probe(&board), TABLEBASE_WIN);
    tablebase_release(respelt.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wins_what_the_tables_promise),
        cmocka_unit_test(scores_by_the_tables),
        cmocka_unit_test(refuses_what_fathom_would_exit_on),
        cmocka_unit_test(shares_one_set_of_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
