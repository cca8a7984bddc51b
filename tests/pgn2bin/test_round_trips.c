/* Random legal games through each format that is both written and read. */
#include <math.h>
#include <stdlib.h>

#include "base/rng.h"
#include "chess/fen.h"
#include "chess/movegen.h"
#include "pgn2bin/dump/text.h"
#include "shard/game.h"
#include "tests/pgn2bin/support/read_input.h"
#include "tests/support/test.h"

enum { GAMES = 48, MAX_PLIES = 120 };

/* What a format carries, beyond the pieces, the eval and the result. */
enum {
    CARRIES_STATE = 1, /* The side to move, the rights, the fifty-move counter and the move. */
    CARRIES_PLY = 2,
    CARRIES_MATES = 4,
    CARRIES_BEST = 8,
    CARRIES_VISITS = 16,
    CARRIES_HISTORY = 32, /* Through hidden positions. */
    CARRIES_CHESS960 = 64,
    CARRIES_ALL = 127,
};

static GameRecord game;
static Error err;

static void add_labels(Rng *rng, const MoveList *legal) {
    const size_t i = game.plies;
    game.evals[i] = rng_below(rng, 9)
                        ? eval_from_cp((long)rng_below(rng, 2000) - 1000)
                        : eval_from_mate((Color)rng_below(rng, 2), 1 + rng_below(rng, 30));
    game.best[i] = legal->moves[rng_below(rng, (uint64_t)legal->count)];
    game.hidden[i] = i % 16 == 3 || i % 16 == 9 || i % 16 == 10;
    for (int j = 0; j < MIN(legal->count, 1 + (int)(i % 8)); j++)
        game.visits[i][j] = (Visit){legal->moves[j], (uint16_t)(900 - 100 * j)};
}

/* Castling, en passant and promotions are played whenever they can be, as they are rare. */
static Move choose(Rng *rng, const MoveList *legal) {
    Move move = MOVE_NONE;
    for (int tries = 0; tries < 12 && move_kind(move) == MOVE_NORMAL; tries++)
        move = legal->moves[rng_below(rng, (uint64_t)legal->count)];
    return move;
}

static void make_game(int number, bool with_chess960) {
    static const char *const starts[] = {
        FEN_START, "r3k2r/1P4P1/8/2pP4/8/8/1p4p1/R3K2R w KQkq c6 0 40",
        "r3k2r/pp1p1p1p/8/2P1P1P1/1p1p1p2/8/P1P1P1PP/R3K2R b KQkq - 7 12",
        "rk4rb/pppppppp/8/8/8/8/PPPPPPPP/RK4RB b AGag - 0 1"};
    Rng rng = rng_seeded(3, (uint64_t)number);
    Board board;
    MoveList legal;
    ASSERT_OK(fen_parse(starts[number % (3 + with_chess960)], &board, &err), err);
    record_clear(&game);
    packed_from_board(&game.start, &board);
    game.start.chess960 = board_needs_chess960(&board);
    game.id.number = (uint64_t)number + 1;
    game.info.outcome = (Outcome)(1 + rng_below(&rng, 3));
    record_add_streams(&game, STREAM_EVALS | STREAM_BEST | STREAM_HIDDEN | STREAM_VISITS);
    movegen_legal(&board, &legal);
    for (uint64_t left = 1 + rng_below(&rng, MAX_PLIES); left > 0; left--) {
        const Move move = choose(&rng, &legal);
        Board after = board;
        board_make(&after, move);
        if (!movegen_has_move(&after)) continue; /* The board would overrule the result. */
        add_labels(&rng, &legal);
        record_push(&game, move);
        board = after;
        movegen_legal(&board, &legal);
    }
}

static size_t add_samples(const Buffer *games, Sample *samples) {
    size_t count = 0;
    StoredGame stored;
    for (size_t at = 0, added; at < games->size; at += stored.size, count += added) {
        assert_true(
            stored_game_parse((const uint8_t *)games->data + at, games->size - at, &stored));
        assert_true(stored_game_to_record(&stored, &game));
        assert_true(stored_game_to_samples(&stored, samples + count, sizeof *samples, &added));
    }
    return count;
}

static void turn_to_mover(Sample *sample) {
    PackedBoard *board = &sample->board;
    if (board->side == WHITE) return;
    board->black = bb_flip_ranks(packed_color(board, WHITE));
    for (int i = 0; i < 3; i++) board->kind[i] = bb_flip_ranks(board->kind[i]);
    sample->eval = (WhiteEval)-sample->eval;
    sample->outcome = (uint8_t)(2 * OUTCOME_DRAW - sample->outcome);
}

static void compare(Sample *want, const Sample *got, unsigned carries) {
    if (!(carries & CARRIES_STATE)) turn_to_mover(want);
    assert_memory_equal(&got->board, &want->board,
                        carries & CARRIES_STATE ? offsetof(PackedBoard, chess960)
                                                : offsetof(PackedBoard, castling));
    assert_int_equal(got->outcome, want->outcome);
    if (carries & CARRIES_MATES || !eval_is_mate(want->eval))
        assert_int_equal(got->eval, want->eval);
    else
        assert_true(got->eval * (want->eval > 0 ? 1 : -1) > 3000);
    if (carries & CARRIES_STATE) assert_int_equal(got->move, want->move);
    if (carries & CARRIES_PLY) assert_int_equal(got->board.ply, want->board.ply);
    if (carries & CARRIES_BEST) assert_int_equal(got->best, want->best);
    if (carries & CARRIES_HISTORY && want->previous[0] != MOVE_NONE)
        assert_int_equal(got->previous[0], want->previous[0]);
    if (!(carries & CARRIES_VISITS)) return;
    assert_int_equal(got->visit_count, want->visit_count);
    for (int i = 0; i < got->visit_count; i++) {
        assert_int_equal(got->visits[i].move, want->visits[i].move);
        assert_true(fabs((double)got->visits[i].count / got->visits[0].count -
                         want->visits[i].count / 900.0) < 1e-3);
    }
}

static void check(void (*write)(Export *, const GameRecord *), const char *header,
                  unsigned carries) {
    static Sample want[(GAMES + 1) * MAX_PLIES], got[(GAMES + 1) * MAX_PLIES];
    Export export = {.pawn_value = 100};
    Buffer stored = {0}, again = {0}, messages = {0};
    buffer_puts(&export.out, header);
    for (int number = 0; number < GAMES; number++) {
        make_game(number, carries & CARRIES_CHESS960);
        stored_game_encode(&stored, &game);
        write(&export, &game);
    }
    binpack_flush(&export);
    ASSERT_OK(read_input(test_file("data", export.out.data, export.out.size).text, NULL, &again,
                         &messages, &err),
              err);
    assert_string_equal(buffer_text(&messages), "");
    const size_t count = add_samples(&stored, want);
    assert_true(count > 1000);
    assert_int_equal(add_samples(&again, got), count);
    for (size_t i = 0; i < count; i++) compare(&want[i], &got[i], carries);
    Buffer *buffers[] = {&stored, &again, &messages, &export.out, &export.pending};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}

static void pgn_carries_everything(void **state) {
    (void)state;
    check(dump_pgn, "", CARRIES_ALL);
}

static void csv_carries_all_but_visits_and_long_gaps(void **state) {
    (void)state;
    check(dump_csv, DUMP_CSV_HEADER, CARRIES_ALL & ~(CARRIES_VISITS | CARRIES_HISTORY));
}

static void binpack_carries_chains(void **state) {
    (void)state;
    check(binpack_write, "", CARRIES_STATE | CARRIES_PLY | CARRIES_MATES | CARRIES_HISTORY);
}

static void viri_carries_runs_and_chess960(void **state) {
    (void)state;
    check(viri_write, "", CARRIES_STATE | CARRIES_PLY | CARRIES_MATES | CARRIES_CHESS960);
}

static void bullet_carries_the_movers_view(void **state) {
    (void)state;
    check(bullet_write, "", CARRIES_MATES | CARRIES_CHESS960);
}

static void lc0_carries_visits_and_history(void **state) {
    (void)state;
    check(lc0_write, "", CARRIES_ALL & ~(CARRIES_PLY | CARRIES_MATES));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pgn_carries_everything),
        cmocka_unit_test(csv_carries_all_but_visits_and_long_gaps),
        cmocka_unit_test(binpack_carries_chains),
        cmocka_unit_test(viri_carries_runs_and_chess960),
        cmocka_unit_test(bullet_carries_the_movers_view),
        cmocka_unit_test(lc0_carries_visits_and_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
