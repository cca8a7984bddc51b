/* What every kind of search promises. Each test runs once for each kind, named by its state. */
#include "chess/fen.h"
#include "chess/move_text.h"
#include "tests/chess/support/positions.h"
#include "tests/search/support/material.h"
#include "tests/support/test.h"

static const char MIDDLEGAME[] = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -";

static SearchResult search_once(const char *kind, const char *fen, const char *moves,
                                SearchLimits limits) {
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, kind);
    Game game = test_game(fen, moves);
    const SearchResult result = test_run(search, &game, limits);
    game_free(&game);
    search_free(search);
    return result;
}

static void finds_tactics(void **state) {
    static const struct {
        const char *why, *fen, *moves, *best;
        int mate;
    } cases[] = {
        {"mate before a knight", "6k1/5ppp/8/8/8/7n/6P1/R3K3 w - -", "", "a1a8", 1},
        {"mate in two", "r3n1k1/5ppp/8/8/8/8/4R3/4R1K1 w - -", "", "e2e8", 2},
        {"mated in one", "k7/8/1K6/8/8/8/8/7R b - -", "", "a8b8", -1},
        {"a loose knight before a defended rook", "4k3/2p5/3r4/8/n7/8/8/3QK3 w - -", "", "d1a4", 0},
        {"a third repetition when lost", "3qk3/8/8/8/8/8/7P/6NK b - -",
         "d8d7 g1h3 d7d8 h3g1 d8d7 g1h3 d7d8", "h3g1", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const SearchResult r =
            search_once(*state, cases[i].fen, cases[i].moves, (SearchLimits){.nodes = 3000});
        char best[MOVE_TEXT_SIZE];
        move_to_uci(r.best, false, best);
        const int mate = r.line.score.is_mate ? r.line.score.value : 0;
        if (strcmp(best, cases[i].best) != 0 || mate != cases[i].mate)
            fail_msg("%s: %s, mate %d", cases[i].why, best, mate);
    }
}

static void has_no_move_in_a_finished_game(void **state) {
    const SearchResult mated =
        search_once(*state, FEN_START, "f2f3 e7e5 g2g4 d8h4", (SearchLimits){0});
    assert_true(mated.line.score.is_mate && mated.line.score.value == 0);
    const SearchResult stalemate =
        search_once(*state, "7k/5Q2/8/8/8/8/8/K7 b - -", "", (SearchLimits){0});
    assert_true(!stalemate.line.score.is_mate && stalemate.line.wdl[1] == 1);
}

static void moves_with_no_time_at_all(void **state) {
    SearchSignals stopped = {.stop = true};
    const SearchLimits cases[] = {
        {.has_clock = true}, {.has_clock = true, .clock_ms = -50}, {.signals = &stopped}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_in_range(search_once(*state, MIDDLEGAME, "", cases[i]).stats.nodes, 0, 2);
}

static void keeps_to_a_node_limit(void **state) {
    const SearchResult r = search_once(*state, MIDDLEGAME, "", (SearchLimits){.nodes = 1777});
    assert_in_range(r.stats.nodes, 1, 1777);
}

/* The node limit is only a guard: reaching it is the failure. */
static void ends_a_depth_or_mate_search_in_a_dead_draw(void **state) {
    enum { GUARD = 1000000 };
    static const char *const draws[] = {"8/8/8/3k4/8/8/8/K7 w - -",
                                        "8/8/8/3k4/8/8/8/KR6 w - - 98 100"};
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        const SearchLimits depth = {.depth = 6, .nodes = GUARD}, mate = {.mate = 2, .nodes = GUARD};
        assert_in_range(search_once(*state, draws[i], "", depth).stats.nodes, 1, GUARD / 2);
        assert_in_range(search_once(*state, draws[i], "", mate).stats.nodes, 1, GUARD / 2);
    }
}

static void keeps_to_the_root_moves(void **state) {
    const Board b = test_board(MIDDLEGAME);
    const MoveList only = {{test_move(&b, "a2a3"), test_move(&b, "f3f6")}, 2};
    const SearchResult r =
        search_once(*state, MIDDLEGAME, "", (SearchLimits){.nodes = 500, .root_moves = &only});
    assert_true(move_list_find(&only, r.best) >= 0);
}

static void repeats_itself_after_a_new_game(void **state) {
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, *state);
    test_set_option(search, "Temperature", "1");
    test_set_option(search, "RootNoise", "0.25");
    Game games[2];
    size_t positions[2];
    for (int i = 0; i < 2; i++) {
        games[i] = test_game(MIDDLEGAME, "");
        search_new_game(search, 7);
        evaluator.positions = 0;
        Error err;
        while (games[i].plies < 12 && game_ending(&games[i]) == GAME_ONGOING) {
            const Move best = test_run(search, &games[i], (SearchLimits){.nodes = 400}).best;
            ASSERT_OK(game_push(&games[i], best, &err), err);
        }
        positions[i] = evaluator.positions;
    }
    assert_int_equal(game_hash(&games[0]), game_hash(&games[1]));
    assert_int_equal(positions[0], positions[1]);
    game_free(&games[0]);
    game_free(&games[1]);
    search_free(search);
}

static void collect_first_moves(void *context, const SearchStats *stats, const SearchLine *lines,
                                int count) {
    (void)stats;
    MoveList *list = context;
    list->count = 0;
    for (int i = 0; i < count; i++)
        if (move_list_find(list, lines[i].moves[0]) < 0)
            list->moves[list->count++] = lines[i].moves[0];
}

static void reports_distinct_lines(void **state) {
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, *state);
    test_set_option(search, "multipv", "4");
    Game game = test_game(MIDDLEGAME, "");
    MoveList firsts = {0};
    SearchResult result;
    Error err;
    ASSERT_OK(search_run(search, &game, &(SearchLimits){.nodes = 2000},
                         &(SearchListener){collect_first_moves, &firsts}, &result, &err),
              err);
    assert_int_equal(firsts.count, 4);
    assert_int_equal(firsts.moves[0], result.best);
    game_free(&game);
    search_free(search);
}

static void passes_on_a_failure_and_recovers(void **state) {
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, *state);
    Game game = test_game(MIDDLEGAME, "");
    const SearchLimits limits = {.nodes = 300};
    test_run(search, &game, limits);
    evaluator.fails = true;
    SearchResult result;
    Error err;
    ASSERT_ERROR(search_run(search, &game, &limits, NULL, &result, &err), err, "fell over");
    evaluator.fails = false;
    test_run(search, &game, limits);
    game_free(&game);
    search_free(search);
}

static void reuses_its_tree_and_batches(void **state) {
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, *state);
    test_set_option(search, "BatchSize", "64");
    Game game = test_game(MIDDLEGAME, "");
    const SearchResult first = test_run(search, &game, (SearchLimits){.nodes = 4000});
    assert_int_equal(first.stats.reused_nodes, 0);
    assert_int_equal(evaluator.largest_batch, 64);
    Error err;
    ASSERT_OK(game_push(&game, first.best, &err), err);
    ASSERT_OK(game_push(&game, first.ponder, &err), err);
    assert_in_range(test_run(search, &game, (SearchLimits){.nodes = 300}).stats.reused_nodes, 10,
                    4000);
    game_free(&game);
    search_free(search);
}

static void stops_when_hash_is_full(void **state) {
    MaterialEvaluator evaluator = material_evaluator();
    Search *search = test_search(&evaluator, *state);
    test_set_option(search, "Hash", "1");
    Game game = test_game(MIDDLEGAME, "");
    const SearchResult result = test_run(search, &game, (SearchLimits){0});
    assert_in_range(result.stats.hash_permille, 500, 1000);
    game_free(&game);
    search_free(search);
}

#define WITH(kind, test) \
    { .name = #test " (" kind ")", .test_func = (test), .initial_state = (kind) }
#define ANY_SEARCH(kind)                                                                 \
    WITH(kind, has_no_move_in_a_finished_game), WITH(kind, moves_with_no_time_at_all),   \
        WITH(kind, keeps_to_a_node_limit), WITH(kind, keeps_to_the_root_moves),          \
        WITH(kind, repeats_itself_after_a_new_game), WITH(kind, reports_distinct_lines), \
        WITH(kind, passes_on_a_failure_and_recovers),                                    \
        WITH(kind, ends_a_depth_or_mate_search_in_a_dead_draw)
#define TREE_SEARCH(kind)                                                                 \
    ANY_SEARCH(kind), WITH(kind, finds_tactics), WITH(kind, reuses_its_tree_and_batches), \
        WITH(kind, stops_when_hash_is_full)

int main(void) {
    const struct CMUnitTest tests[] = {ANY_SEARCH("policy"), TREE_SEARCH("puct"),
                                       TREE_SEARCH("beam"), ANY_SEARCH("alphabeta"),
                                       WITH("alphabeta", finds_tactics)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
