/* Move counts against published ones. PLYKILN_PERFT_NODES raises the size of the counts checked. */
#include <inttypes.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "chess/movegen.h"
#include "tests/chess/support/positions.h"
#include "tests/support/test.h"

static uint64_t node_limit(void) {
    const char *text = getenv("PLYKILN_PERFT_NODES");
    return text ? strtoull(text, NULL, 10) : 2000;
}

static void assert_perft(const Board *b, int depth, uint64_t want) {
    const uint64_t got = movegen_perft(b, depth);
    char fen[FEN_SIZE];
    fen_write(b, fen);
    if (got != want) fail_msg("%s, depth %d: %" PRIu64 ", not %" PRIu64, fen, depth, got, want);
}

static void matches_the_well_known_counts(void **state) {
    (void)state;
    static const struct {
        const char *fen;
        int depth;
        uint64_t nodes;
    } cases[] = {
        {FEN_START, 4, 197281},
        {"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 3, 97862},
        {"8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 5, 674624},
        {"r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -", 4, 422333},
        {"bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf -", 4, 326672},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Board b = test_board(cases[i].fen);
        assert_perft(&b, cases[i].depth, cases[i].nodes);
    }
}

/* Reads "DEPTH NODES" and returns how many counts were checked: 0 or 1. */
static int check_count(const Board *b, const char *text) {
    char *rest;
    const int depth = (int)strtol(text, &rest, 10);
    const uint64_t nodes = strtoull(rest, NULL, 10);
    if (nodes > node_limit()) return 0;
    assert_perft(b, depth, nodes);
    return 1;
}

/* Lines are "epd FEN" then "perft DEPTH NODES", or "FEN ;D1 NODES ;D2 NODES ...". */
static int check_line(const char *line, Board *b) {
    if (strncmp(line, "epd ", 4) == 0) *b = test_board(line + 4);
    if (strncmp(line, "perft ", 6) == 0) return check_count(b, line + 6);
    if (line[0] == '#' || !strstr(line, ";D")) return 0;
    size_t used;
    Error err;
    ASSERT_OK(fen_parse_span(line, strlen(line), b, &used, &err), err);
    int checked = 0;
    for (const char *at = strstr(line, ";D"); at; at = strstr(at + 2, ";D"))
        checked += check_count(b, at + 2);
    return checked;
}

static void matches_the_corpus(void **state) {
    (void)state;
    static const char *const names[] = {"perft/standard.epd", "perft/fischer.epd",
                                        "perft/tricky.perft", "perft/chess960.perft",
                                        "perft/random.perft"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Path path = test_corpus_path(names[i]);
        FILE *file = fopen(path.text, "re");
        assert_non_null(file);
        Board b = test_board(FEN_START);
        int checked = 0;
        for (char line[1024]; fgets(line, sizeof line, file);) checked += check_line(line, &b);
        fclose(file);
        assert_true(checked > 0);
        print_message("# %s: %d counts of up to %" PRIu64 " nodes\n", names[i], checked,
                      node_limit());
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_well_known_counts),
        cmocka_unit_test(matches_the_corpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
