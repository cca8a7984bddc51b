/* The shortcuts (one-move legality, incremental hashes, text) against the full generator. */
#include "base/rng.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/movegen.h"
#include "tests/chess/support/positions.h"
#include "tests/support/test.h"

static void for_random_positions(int games, void (*check)(const Game *, const MoveList *)) {
    static const char *const starts[] = {
        FEN_START,
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -",
        "1r2k1r1/pPp1p1P1/8/3p1p2/2P3P1/8/PpP1P1pP/RK5R w HAgb -",
        "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -",
    };
    Rng rng = rng_seeded(1, 0);
    for (int i = 0; i < games; i++) {
        Game game = test_game(starts[i % COUNT_OF(starts)], "");
        for (int ply = 0; ply < 40; ply++) {
            MoveList list;
            movegen_legal(game_board(&game), &list);
            check(&game, &list);
            if (list.count == 0) break;
            Error err;
            ASSERT_OK(game_push(&game, list.moves[rng_below(&rng, list.count)], &err), err);
        }
        game_free(&game);
    }
}

static void check_all_move_codes(const Game *game, const MoveList *list) {
    const Board *b = game_board(game);
    int legal = 0;
    for (unsigned code = 0; code <= UINT16_MAX; code++) legal += move_is_legal(b, (Move)code);
    assert_int_equal(legal, list->count);
    for (int i = 0; i < list->count; i++) assert_true(move_is_legal(b, list->moves[i]));
}

static void legality_agrees_with_the_generator(void **state) {
    (void)state;
    for_random_positions(8, check_all_move_codes);
}

static void check_round_trips(const Game *game, const MoveList *list) {
    const Board *b = game_board(game);
    assert_int_equal(game_hash(game), zobrist_hash(b));
    char text[FEN_SIZE];
    fen_write(b, text);
    const Board from_xfen = test_board(text);
    assert_memory_equal(&from_xfen, b, sizeof *b);
    fen_write_shredder(b, text);
    const Board from_shredder = test_board(text);
    assert_memory_equal(&from_shredder, b, sizeof *b);
    for (int i = 0; i < list->count; i++) {
        for (int chess960 = 0; chess960 < 2; chess960++) {
            const size_t length = move_to_uci(list->moves[i], chess960, text);
            assert_int_equal(move_from_uci(b, text, length), list->moves[i]);
        }
    }
}

static void hashes_and_text_round_trip(void **state) {
    (void)state;
    for_random_positions(200, check_round_trips);
}

static void check_quiet_checks(const Game *game, const MoveList *list) {
    const Board *b = game_board(game);
    MoveList checks;
    checks.count =
        (int)(movegen_quiet_checks(b, movegen_king_safety(b), checks.moves) - checks.moves);
    int wanted = 0;
    for (int i = 0; i < list->count; i++) {
        const Move m = list->moves[i];
        if (move_kind(m) != MOVE_NORMAL || move_is_capture(b, m)) continue;
        Board after = *b;
        board_make(&after, m);
        const bool is_wanted = bb_has(board_checkers(&after), move_to(m));
        assert_int_equal(move_list_find(&checks, m) >= 0, is_wanted);
        wanted += is_wanted;
    }
    assert_int_equal(checks.count, wanted);
}

static void generates_the_quiet_checks(void **state) {
    (void)state;
    for_random_positions(200, check_quiet_checks);
}

static void writes_san(void **state) {
    (void)state;
    static const struct {
        const char *fen, *uci, *san;
    } cases[] = {
        {FEN_START, "g1f3", "Nf3"},
        {"r3k3/8/8/8/8/8/8/4K2R w Kq -", "e1g1", "O-O"},
        {"r3k3/8/8/8/8/8/8/3K4 b q -", "e8a8", "O-O-O+"},
        {"4k3/8/8/3pP3/8/8/8/4K3 w - d6", "e5d6", "exd6"},
        {"3r3k/4P1pp/8/8/8/8/8/4K3 w - -", "e7d8q", "exd8=Q#"},
        {"4k3/8/8/8/8/8/8/1N1K1N2 w - -", "b1d2", "Nbd2"},
        {"4k3/8/8/R7/8/8/8/R2K4 w - -", "a1a3", "R1a3"},
        {"8/7k/8/8/Q2Q4/8/8/Q3K3 w - -", "a4d1", "Qa4d1"},
        {"4k3/8/8/8/8/8/8/1N1K1N1r w - -", "b1d2", "Nd2"}, /* The other knight is pinned. */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Board b = test_board(cases[i].fen);
        char san[MOVE_TEXT_SIZE];
        move_to_san(&b, test_move(&b, cases[i].uci), san);
        assert_string_equal(san, cases[i].san);
    }
}

static void refuses_text_that_names_no_legal_move(void **state) {
    (void)state;
    static const char *const texts[] = {"",      "0000", "e2e5",  "a7a8", "a7a8k",
                                        "e2e4q", "e1c1", "e2e4 ", "i2i4", "e8e7"};
    const Board b = test_board("4k3/P7/8/8/8/8/4P3/R3K2R w K -");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (move_from_uci(&b, texts[i], strlen(texts[i])) != MOVE_NONE) fail_msg("%s", texts[i]);
}

static void recognises_endings(void **state) {
    (void)state;
    static const struct {
        const char *why, *fen, *moves;
        GameEnding want;
    } cases[] = {
        {"fool's mate", FEN_START, "f2f3 e7e5 g2g4 d8h4", GAME_CHECKMATE},
        {"stalemate", "7k/5Q2/8/8/8/8/8/K7 b - -", "", GAME_STALEMATE},
        {"twice is not enough", FEN_START, "g1f3 g8f6 f3g1 f6g8", GAME_ONGOING},
        {"three times", FEN_START, "g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1 f6g8", GAME_REPETITION},
        {"a lost castling right makes a new position", "4k3/8/8/8/8/8/8/4K2R w K -",
         "h1h2 e8e7 h2h1 e7e8 h1h2 e8e7 h2h1 e7e8", GAME_ONGOING},
        {"an illegal en passant does not", "8/2p5/8/KP5r/8/8/8/6k1 b - -",
         "c7c5 a5a4 g1g2 a4a5 g2g1 a5a4 g1g2 a4a5 g2g1", GAME_REPETITION},
        {"fifty moves", "7k/8/6K1/8/8/8/8/R7 w - - 99 90", "a1a2", GAME_FIFTY_MOVES},
        {"mate on the fiftieth", "7k/8/6K1/8/8/8/8/R7 w - - 99 90", "a1a8", GAME_CHECKMATE},
        {"one knight", "7k/8/8/8/8/8/8/KN6 w - -", "", GAME_INSUFFICIENT_MATERIAL},
        {"bishops of one color", "b6k/8/8/8/8/8/8/KB6 w - -", "", GAME_INSUFFICIENT_MATERIAL},
        {"bishops of both colors", "1b5k/8/8/8/8/8/8/KB6 w - -", "", GAME_ONGOING},
        {"a knight each", "n6k/8/8/8/8/8/8/KN6 w - -", "", GAME_ONGOING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Game game = test_game(cases[i].fen, cases[i].moves);
        const GameEnding got = game_ending(&game);
        game_free(&game);
        if (got != cases[i].want) fail_msg("%s: %s", cases[i].why, game_ending_name(got));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(legality_agrees_with_the_generator),
        cmocka_unit_test(hashes_and_text_round_trip),
        cmocka_unit_test(generates_the_quiet_checks),
        cmocka_unit_test(writes_san),
        cmocka_unit_test(refuses_text_that_names_no_legal_move),
        cmocka_unit_test(recognises_endings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
