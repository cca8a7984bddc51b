#include "chess/fen.h"
#include "tests/chess/support/positions.h"
#include "tests/support/test.h"

static void normalises_what_it_reads(void **state) {
    (void)state;
    static const struct {
        const char *why, *text, *want;
    } cases[] = {
        {"four fields, extra spaces", " 4k3/8/8/8/8/8/8/4K3  b - -\r\n",
         "4k3/8/8/8/8/8/8/4K3 b - - 0 1"},
        {"move number 0", "4k3/8/8/8/8/8/8/4K3 w - - 7 0", "4k3/8/8/8/8/8/8/4K3 w - - 7 1"},
        {"rights without rooks", "4k2r/8/8/8/8/8/4K3/R7 w KQkq - 0 1",
         "4k2r/8/8/8/8/8/4K3/R7 w k - 0 1"},
        {"Shredder letters", "1r2k1r1/8/8/8/8/8/8/RK5R w HAgb - 0 1",
         "1r2k1r1/8/8/8/8/8/8/RK5R w KQkq - 0 1"},
        {"an inner rook keeps its letter", "4k3/8/8/8/8/8/8/4KR1R w F - 0 1",
         "4k3/8/8/8/8/8/8/4KR1R w F - 0 1"},
        {"en passant", "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2", "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2"},
        {"nothing to capture", "4k3/8/8/4P3/8/8/8/4K3 w - d6 0 2",
         "4k3/8/8/4P3/8/8/8/4K3 w - - 0 2"},
        {"a pinned capturer", "4k3/8/8/K2pP2r/8/8/8/8 w - d6 0 2",
         "4k3/8/8/K2pP2r/8/8/8/8 w - - 0 2"},
        {"a set-up game", "bbbbkbbb/pppppppp/8/8/8/8/PPPPPPPP/BBBBKBBB w - - 0 1",
         "bbbbkbbb/pppppppp/8/8/8/8/PPPPPPPP/BBBBKBBB w - - 0 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Board b = test_board(cases[i].text);
        char got[FEN_SIZE];
        fen_write(&b, got);
        if (strcmp(got, cases[i].want) != 0) fail_msg("%s: %s", cases[i].why, got);
    }
}

static void says_what_is_wrong(void **state) {
    (void)state;
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"", "four fields"},
        {"4k3/8/8/8/8/8/8/4K3 w", "four fields"},
        {"4k3/8/8/8/8/8/4K3 w - -", "7 ranks"},
        {"4k3/8/8/8/8/8/8/4K3/8 w - -", "over 8 ranks"},
        {"4k4/8/8/8/8/8/8/4K3 w - -", "rank 8 has more"},
        {"4k3/8/8/8/8/8/8/4K2 w - -", "rank 1 has fewer"},
        {"4k3/8/8/8/3x4/8/8/4K3 w - -", "'x'"},
        {"4k3/8/8/8/8/8/8/4K3 white - -", "w or b"},
        {"4k3/8/8/8/8/8/8/4K3 w Z -", "castling"},
        {"4k3/8/8/8/8/8/8/4K3 w - e9", "en passant"},
        {"4k3/8/8/8/8/8/8/4K3 w - - x 1", "counters"},
        {"8/8/8/8/8/8/8/4K3 w - -", "Black has no king"},
        {"4k3/8/8/8/8/8/8/K3K3 w - -", "White has 2 kings"},
        {"P3k3/8/8/8/8/8/8/4K3 w - -", "pawn"},
        {"4k3/8/8/8/8/8/8/K3R3 w - -", "Black is in check"},
        {"4k3/8/8/8/8/PPPPPPPP/PPPPPPPP/4K3 w - -", "16 pieces"},
        {"4k3/8/8/8/8/QQ6/QQQQQQQQ/4K3 b - -", "9 queens"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Board b;
        Error err;
        ASSERT_ERROR(fen_parse(cases[i].text, &b, &err), err, cases[i].message);
    }
}

static void leaves_what_follows_the_position(void **state) {
    (void)state;
    const char *text = "4k3/8/8/8/8/8/8/4K2R w K - bm O-O;";
    Board b;
    size_t used = 0;
    Error err;
    ASSERT_OK(fen_parse_span(text, strlen(text), &b, &used, &err), err);
    assert_string_equal(text + used, "bm O-O;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normalises_what_it_reads),
        cmocka_unit_test(says_what_is_wrong),
        cmocka_unit_test(leaves_what_follows_the_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
