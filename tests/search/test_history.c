/* Training, scoring and search each make a Sample's context in their own way. Here all are held to
 * the boards of the game itself. */
#include <stdlib.h>

#include "base/rng.h"
#include "chess/fen.h"
#include "chess/movegen.h"
#include "search/position_stack.h"
#include "shard/game.h"
#include "tests/search/support/material.h"
#include "tests/support/test.h"

enum { GAMES = 80, MAX_PLIES = 120, BASE_S = 300, INCREMENT_S = 2 };

static Error err;
static Game game;
static GameRecord record;
static Sample replayed[MAX_PLIES];
static PositionStack stack;

static uint16_t clock_after(size_t ply) { return (uint16_t)(BASE_S - 1 - ply); }

/* Often takes its last move back, to make repetitions. */
static Move pick_move(const MoveList *legal, Rng *rng) {
    const Move own = game.plies >= 2 ? game.moves[game.plies - 2] : MOVE_NONE;
    const Move back = move_make(move_to(own), move_from(own));
    if (move_list_find(legal, back) >= 0 && rng_below(rng, 2)) return back;
    return legal->moves[rng_below(rng, (uint64_t)legal->count)];
}

static void play_and_replay(int number) {
    static const char *const starts[] = {FEN_START,
                                         "r3k2r/1P4P1/8/2pP4/8/8/1p4p1/R3K2R w KQkq - 0 9",
                                         "4k3/2p1p1p1/8/1P1P1P2/p1p1p3/8/1P1P1P2/4K3 b - - 3 40",
                                         "rk4rb/pppppppp/8/8/8/8/PPPPPPPP/RK4RB b AGag - 0 1"};
    Rng rng = rng_seeded(3, (uint64_t)number);
    Board start;
    MoveList legal;
    ASSERT_OK(fen_parse(starts[number % 4], &start, &err), err);
    ASSERT_OK(game_reset(&game, &start, &err), err);
    record_clear(&record);
    packed_from_board(&record.start, &start);
    record.info.outcome = OUTCOME_DRAW;
    record.info.base_s = BASE_S, record.info.increment_s = INCREMENT_S;
    record_add_streams(&record, STREAM_CLOCKS);
    while (movegen_legal(game_board(&game), &legal), legal.count > 0 && game.plies < MAX_PLIES) {
        const Move move = pick_move(&legal, &rng);
        record.clocks_s[game.plies] = clock_after(game.plies);
        record_push(&record, move);
        ASSERT_OK(game_push(&game, move, &err), err);
    }
    Buffer bytes = {0};
    StoredGame stored;
    size_t count;
    stored_game_encode(&bytes, &record);
    assert_true(stored_game_parse((uint8_t *)bytes.data, bytes.size, &stored));
    assert_true(stored_game_to_samples(&stored, replayed, sizeof(Sample), &count));
    assert_int_equal(count, game.plies);
    buffer_free(&bytes);
}

static bool occurred_before(size_t ply) {
    for (size_t earlier = 0; earlier < ply; earlier++)
        if (game.hashes[earlier] == game.hashes[ply]) return true;
    return false;
}

static void check_boards(const Sample *sample, size_t ply, bool from_start) {
    PastBoard past[HISTORY_BOARDS];
    history_boards(&sample->context.history, &game.boards[ply], HISTORY_BOARDS, past);
    for (size_t age = 0; age < HISTORY_BOARDS; age++) {
        const size_t then = ply - MIN(age, ply);
        const bool is_blank = age > ply && from_start;
        assert_int_equal(past[age].repeats, occurred_before(then));
        for (Color color = WHITE; color <= BLACK; color++)
            for (PieceType type = PAWN; type <= KING; type++)
                assert_int_equal(past[age].pieces[color][type],
                                 is_blank ? 0 : board_pieces(&game.boards[then], color, type));
    }
}

static void every_source_gives_the_games_own_boards(void **state) {
    (void)state;
    int repeats = 0, kinds[4] = {0};
    for (int number = 0; number < GAMES; number++) {
        play_and_replay(number);
        Game so_far = game; /* Shares the arrays. */
        Sample stepped, sample;
        sample_from_board(&stepped, &game.boards[0]);
        for (size_t ply = 0; ply < game.plies; ply++) {
            so_far.plies = ply;
            if (ply % 13 == 0) positions_start(&stack, &so_far, 0, 0);
            check_boards(&replayed[ply], ply, number % 4 == 0);
            check_boards(&stepped, ply, number % 4 == 0);
            sample_from_game(&sample, &so_far);
            check_boards(&sample, ply, number % 4 == 0);
            positions_sample(&stack, &sample);
            check_boards(&sample, ply, number % 4 == 0);

            positions_push(&stack, game.moves[ply]);
            sample_after_move(&stepped, game.moves[ply], occurred_before(ply + 1), &stepped);
            repeats += occurred_before(ply);
            kinds[move_kind(game.moves[ply])]++;
        }
    }
    assert_true(repeats && kinds[MOVE_PROMOTION] && kinds[MOVE_EN_PASSANT] && kinds[MOVE_CASTLING]);
    game_free(&game);
}

static void clocks_are_those_before_the_move_and_targets_look_ahead(void **state) {
    (void)state;
    play_and_replay(0);
    for (size_t ply = 0; ply < game.plies; ply++) {
        const SampleContext *context = &replayed[ply].context;
        assert_int_equal(context->clocks.left_s[ply % 2], ply < 2 ? BASE_S : clock_after(ply - 2));
        assert_int_equal(context->clocks.left_s[!(ply % 2)],
                         ply < 1 ? BASE_S : clock_after(ply - 1));
        assert_int_equal(context->clocks.base_s, BASE_S);
        assert_int_equal(context->clocks.increment_s, INCREMENT_S);
        assert_int_equal(context->reply, ply + 1 < game.plies ? game.moves[ply + 1] : MOVE_NONE);
        assert_int_equal(context->plies_left, game.plies - ply);
    }
    play_and_replay(1); /* From move 9, so it may be any part of its game. */
    assert_int_equal(replayed[0].context.clocks.left_s[WHITE], CLOCK_UNKNOWN);
    assert_int_equal(replayed[0].context.plies_left, 0);
    game_free(&game);
}

static Clocks wanted_clocks;
static int deepest_ply;

/* The game is short, so each position's history must lead back to the start position. */
static Status check_and_evaluate(Evaluator *self, const Sample *samples, size_t count,
                                 Prediction *out, Error *error) {
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        assert_memory_equal(&sample->context.clocks, &wanted_clocks, sizeof wanted_clocks);
        const int ply = sample->board.ply;
        deepest_ply = MAX(deepest_ply, ply);
        if (ply >= HISTORY_BOARDS) continue;
        Board board;
        PastBoard past[HISTORY_BOARDS];
        sample_to_board(sample, &board);
        history_boards(&sample->context.history, &board, HISTORY_BOARDS, past);
        for (PieceType type = PAWN; type <= KING; type++)
            assert_int_equal(past[ply].pieces[WHITE][type],
                             board_pieces(&game.boards[0], WHITE, type));
    }
    return material_evaluator().base.evaluate(self, samples, count, out, error);
}

static void every_search_shows_the_net_the_history_and_the_clocks(void **state) {
    (void)state;
    static const char *const kinds[] = {"policy", "beam", "puct", "alphabeta"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        MaterialEvaluator evaluator = material_evaluator();
        evaluator.base.evaluate = check_and_evaluate;
        evaluator.base.info.uses_clocks = true;
        Search *search = test_search(&evaluator, kinds[i]);
        SearchLimits limits = {.nodes = 200,
                               .has_clock = true,
                               .clock_ms = 9000000,
                               .opponent_clock_ms = 8000999,
                               .increment_ms = 2000};
        ASSERT_OK(game_reset(&game, NULL, &err), err);
        wanted_clocks = (Clocks){{9000, 8000}, 9000, 2};
        test_run(search, &game, limits);

        ASSERT_OK(game_push(&game, move_make(SQ_G1, square_make(5, 2)), &err), err);
        limits.clock_ms = 7000000;
        wanted_clocks = (Clocks){{8000, 7000}, 9000, 2};
        deepest_ply = 0;
        test_run(search, &game, limits);
        assert_true(deepest_ply > (i > 0));

        wanted_clocks = clocks_unknown();
        test_run(search, &game, (SearchLimits){.nodes = 200});
        search_free(search);
    }
    game_free(&game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_source_gives_the_games_own_boards),
        cmocka_unit_test(clocks_are_those_before_the_move_and_targets_look_ahead),
        cmocka_unit_test(every_search_shows_the_net_the_history_and_the_clocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
