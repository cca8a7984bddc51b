#include "chess/fen.h"
#include "engine/core/move_input.h"
#include "tests/support/test.h"

static void a_wrong_move_says_why(void **state) {
    (void)state;
    static const struct {
        const char *fen, *move, *cause;
    } cases[] = {
        {FEN_START, "hello", "is not a move"},
        {FEN_START, "Bc4", "the pawn on e2 is in the way"},
        {FEN_START, "Nd4", "no knight can reach d4"},
        {FEN_START, "e5", "the pawn on e2 cannot reach e5"},
        {FEN_START, "exd3", "nothing for the pawn to take on d3"},
        {FEN_START, "Nd2", "the pawn on d2 is White's own"},
        {FEN_START, "e7e5", "the pawn on e7 is Black's"},
        {FEN_START, "e4e5", "White has no piece on e4"},
        {FEN_START, "e4=Q", "reaches the last rank"},
        {FEN_START, "O-O", "the bishop on f1 is in the way"},
        {FEN_START, "--", "cannot pass"},
        {"4k3/8/8/4p3/4P3/8/8/4K3 b - -", "e4", "the pawn on e4 is in the way"},
        {"4k3/8/8/8/8/8/8/4K2R w - -", "Qd1", "White has no queen"},
        {"4k3/8/8/8/8/8/8/4K2R w - -", "e1g1", "lost the right to castle short"},
        {"4kr2/8/8/8/8/8/8/4K2R w K -", "O-O", "an attacked square"},
        {"4kr2/8/8/8/8/8/8/4K2R w K -", "Kf2", "the rook on f8 attacks that square"},
        {"3kr3/8/8/8/8/8/8/4K2R w K -", "O-O", "a king in check cannot castle"},
        {"3kr3/8/8/8/8/8/8/4K2R w K -", "Rh2", "in check from the rook on e8"},
        {"4k3/8/8/8/1b6/2N5/8/4K3 w - -", "Nd5", "exposes the king to the bishop on b4"},
        {"4k3/2b5/8/3pP3/2P5/6K1/8/8 w - -", "e6", "exposes the king to the bishop on c7"},
        {"4r1k1/8/8/2PpP3/8/8/8/4K3 w - d6", "exd6", "exposes the king to the rook on e8"},
        {"4k3/8/8/8/8/5N2/8/1N2K3 w - -", "Nd2", "ambiguous: say Nbd2 or Nfd2"},
        {"8/P7/8/8/8/8/8/4K2k w - -", "a8", "a8=N"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Board board;
        Move move;
        Error err = {0};
        ASSERT_OK(fen_parse(cases[i].fen, &board, &err), err);
        const Status status =
            move_input_read(&board, cases[i].move, strlen(cases[i].move), &move, &err);
        if (status == OK || !strstr(err.message, cases[i].cause))
            fail_msg("%s in %s: '%s' lacks '%s'", cases[i].move, cases[i].fen, err.message,
                     cases[i].cause);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_wrong_move_says_why)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
