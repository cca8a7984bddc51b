#include "chess/see.h"
#include "search/alphabeta/picker.h"
#include "search/alphabeta/tt.h"
#include "tests/chess/support/positions.h"
#include "tests/search/support/material.h"
#include "tests/support/test.h"

static void values_exchanges(void **state) {
    (void)state;
    static const struct {
        const char *why, *fen, *move;
        int gain;
    } cases[] = {
        {"a loose pawn", "4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d5", 100},
        {"a defended pawn", "4k3/8/4p3/3p4/8/8/8/3RK3 w - -", "d1d5", -400},
        {"a rook behind the rook", "3rk3/8/8/3p4/8/8/3R4/3RK3 w - -", "d2d5", 100},
        {"a king cannot take a defended piece", "4k3/3p4/8/8/8/8/3Q4/3RK3 w - -", "d2d7", 100},
        {"a quiet move onto a pawn's square", "4k3/8/4p3/8/8/2N5/8/4K3 w - -", "c3d5", -320},
        {"the defender may decline", "3qk3/8/8/3p4/4P3/8/8/3RK3 w - -", "e4d5", 100},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Board b = test_board(cases[i].fen);
        const Move m = test_move(&b, cases[i].move);
        if (!see_ge(&b, m, cases[i].gain) || see_ge(&b, m, cases[i].gain + 1))
            fail_msg("%s", cases[i].why);
    }
}

static void picks_each_legal_move_once_whatever_the_hints(void **state) {
    (void)state;
    static History history;
    const Board b = test_board("r3k2r/pPppqpb1/bn2pnp1/3PN3/Pp2P3/2N2Q1p/2PBBP1P/R3K2R b KQkq a3");
    MoveList legal;
    movegen_legal(&b, &legal);
    Rng rng = rng_seeded(1, 0);
    for (int round = 0; round < 2000; round++) {
        Move hints[2];
        for (int i = 0; i < 2; i++)
            hints[i] = rng_below(&rng, 2) ? (Move)rng_next(&rng)
                                          : legal.moves[rng_below(&rng, (uint64_t)legal.count)];
        Picker picker;
        picker_start(&picker, &b, movegen_king_safety(&b), &history,
                     (ContinuationRows){{history.noisy, history.noisy}}, hints[0], hints[1]);
        MoveList picked = {.count = 0};
        for (Move m; (m = picker_next(&picker));) {
            assert_true(move_list_find(&legal, m) >= 0 && move_list_find(&picked, m) < 0);
            picked.moves[picked.count++] = m;
        }
        assert_int_equal(picked.count, legal.count);
    }
}

static void stores_mates_by_their_own_distance(void **state) {
    (void)state;
    TranspositionTable tt;
    assert_true(tt_allocate(&tt, MIB));
    tt_store(&tt, 12345, 10, (TtEntry){77, SCORE_MATE - 13, 5, BOUND_EXACT});
    assert_int_equal(tt_probe(&tt, 12345, 2).score, SCORE_MATE - 5);
    assert_int_equal(tt_probe(&tt, 12346, 2).bound, BOUND_NONE);
    tt_release(&tt);
}

static void finds_deep_mates_through_its_pruning(void **state) {
    (void)state;
    static const struct {
        const char *why, *fen;
        int moves; /* The shortest mate. The first one found may be longer. */
    } cases[] = {
        {"Philidor's legacy", "4r2k/6pp/8/6N1/2Q5/8/8/6K1 w - -", 4},
        {"Morphy's zugzwang", "kbK5/pp6/1P6/8/8/8/8/R7 w - -", 2},
        {"Reti's queen sacrifice", "rnb1kb1r/pp3ppp/2p5/4q3/4n3/3Q4/PPPB1PPP/2KR1BNR w kq -", 3},
    };
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, "alphabeta");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Game game = test_game(cases[i].fen, "");
        const SearchLimits limits = {.mate = 20, .nodes = 200000};
        const SearchLine line = test_run(search, &game, limits).line;
        const SearchScore score = line.score;
        if (!score.is_mate || score.value < cases[i].moves || line.length != 2 * score.value - 1)
            fail_msg("%s: %d, shown in %d plies", cases[i].why, score.value, line.length);
        game_free(&game);
    }
    search_free(search);
}

static void gives_up_on_a_mate_that_is_not_there(void **state) {
    (void)state;
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, "alphabeta");
    Game game = test_game("4k3/4p3/8/8/8/8/4P3/4K3 w - -", "");
    const SearchResult result = test_run(search, &game, (SearchLimits){.mate = 1, .nodes = 200000});
    assert_int_equal(result.stats.depth, 12);
    game_free(&game);
    search_free(search);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_exchanges),
        cmocka_unit_test(picks_each_legal_move_once_whatever_the_hints),
        cmocka_unit_test(stores_mates_by_their_own_distance),
        cmocka_unit_test(finds_deep_mates_through_its_pruning),
        cmocka_unit_test(gives_up_on_a_mate_that_is_not_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
