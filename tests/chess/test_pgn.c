#include <stdlib.h>

#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/pgn.h"
#include "chess/pgn_fields.h"
#include "chess/san_parse.h"
#include "chess/score.h"
#include "chess/time_control.h"
#include "tests/fuzz/support/properties.h"
#include "tests/support/test.h"

/* Writes each game as "moves result; ", and each refusal as "line: cause; ". */
static void read_games(const char *text, size_t size, Buffer *out) {
    Input *input;
    PgnReader *reader;
    Error err;
    ASSERT_OK(input_open(test_file("games", text, size).text, &input, &err), err);
    ASSERT_OK(pgn_reader_open(input, &reader, &err), err);
    for (const GameRecord *game;; buffer_puts(out, "; ")) {
        if (pgn_read(reader, &game, &err) != OK) {
            buffer_puts(out, strstr(err.message, "games:") + strlen("games:"));
            continue;
        }
        if (!game) break;
        for (size_t i = 0; i < game->plies; i++) {
            char move[MOVE_TEXT_SIZE];
            move_to_uci(game->moves[i], game->start.chess960, move);
            buffer_printf(out, "%s ", move);
        }
        buffer_puts(out, outcome_text(game->info.outcome));
    }
    pgn_reader_close(reader);
    input_close(input);
}

#define NEXT "[Event \"n\"]\n[Site \"n\"]\n\n1. d4 *\n"
#define NEXT_READ "d2d4 *; "

static void finds_the_games_in_untidy_text(void **state) {
    (void)state;
    static const struct {
        const char *why, *text, *want;
    } cases[] = {
        {"no moves", "[A \"1\"]\n\n 0-1\n\n[A \"2\"]\n{c} *\n" NEXT, "0-1; *; " NEXT_READ},
        {"tags alone", "[Event \"a\"]\n[Result \"1-0\"]\n" NEXT, "1-0; " NEXT_READ},
        {"a result glued to a tag", "[Event \"a\"]\n1. e4 1-0" NEXT, "e2e4 1-0; " NEXT_READ},
        {"blank lines within", "[Event \"a\"]\n\n[Result \"0-1\"]\n\n\n1. e4\n\ne5\n\n2. f4 0-1",
         "e2e4 e7e5 f2f4 0-1; "},
        {"no tags", "1. e4 e5 1-0 1. c4 ½-½\ne4 0-1", "e2e4 e7e5 1-0; c2c4 1/2-1/2; e2e4 0-1; "},
        {"no tags and no results", "1. e4 e5\n\n1. c4\n" NEXT, "e2e4 e7e5 *; c2c4 *; " NEXT_READ},
        {"a game a line", "1. e4 e5\n1. e4\n1. e5\n1.e4 e5 \n1. Nf3 (\n1. e4) *",
         "e2e4 e7e5 *; e2e4 e7e5 *; e2e4 e7e5 *; g1f3 *; "},
        {"a wrong number among tags", "[A \"1\"]\n1. e4 e5\n1. d4 *", "e2e4 e7e5 d2d4 *; "},
        {"no tags and a bad first move", "1. Jf3 e5 2. e4 0-1\n1. c4 *",
         "1: text that is not a move at 1. Jf3; c2c4 *; "},
        {"no tags and an open comment", "1. e4 { oops e5 *\n\n1. d4 *\n1. c4 {fine} c5 *",
         "1: a comment in this game is never closed; d2d4 *; c2c4 c7c5 *; "},
        {"no tags and a move in a comment", "1. e4 { or\n\n1. d4 } e5 *", "e2e4 e7e5 *; "},
        {"judgements glued to moves", "1. e4+- e5-+ 2. Nf3± Nc6∓ 3. Bc4+/- Bc5⩲ 4. O-O∞ a6+/= *",
         "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1 a7a6 *; "},
        {"prose",
         "My games (1-0 mostly)\n1. Foreword\n1. e4 1-0 A win.\n-----\n1. c4\n\nThe end\n" NEXT,
         "e2e4 1-0; c2c4 *; " NEXT_READ},
        {"hard tag values", "[A \"x [y] \"z\"\"]\n[B \"C:\\\"]\n[C \"open\n[Result \"1-0\"]\n1. e4",
         "e2e4 1-0; "},
        {"tags and moves on one line", "[A \"1\"][Result \"0-1\"] 1. e4 *", "e2e4 0-1; "},
        {"brackets in a comment", "1. e4 { a\n[%clk 0:01:00]\n[Event \"x\"]\n1-0 } e5 *",
         "e2e4 e7e5 *; "},
        {"line comments", "%x\n[A \"1\"]\n1. e4 ; { 1-0 d4\n% ( d5\ne5 *", "e2e4 e7e5 *; "},
        {"annotations", "1. e4!? $14 +- e5?? ± (1... c5 (1... e6 0-1) 2. c3) 2.f4! *",
         "e2e4 e7e5 f2f4 *; "},
        {"numbers of any kind", "7.e4 1...e5 Nf3 99 Nc6 3 . Bb5 3… a6 *",
         "e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 *; "},
        {"en passant marked", "1. e4 a6 2. e5 d5 3. exd6 e.p. *", "e2e4 a7a6 e4e5 d7d5 e5d6 *; "},
        {"Ctrl-Z and a mark between games", "1. e4 *\n\x1a\xef\xbb\xbf" NEXT, "e2e4 *; " NEXT_READ},
        {"an illegal move", "[A \"1\"]\n1. e4 e5\n2. O-O d5 *\n" NEXT,
         "3: illegal move 2. O-O; " NEXT_READ},
        {"an ambiguous move", "1. d4 a6 2. Nf3 a5 3. Nd2 *\n" NEXT,
         "1: ambiguous move 3. Nd2; " NEXT_READ},
        {"a null move", "1. e4 -- 2. d4 *\n" NEXT, "1: null move 1... --; " NEXT_READ},
        {"junk", "1. e4 \x80oops *\n" NEXT, "1: text that is not a move at 1... ?oops; " NEXT_READ},
        {"an open comment", "1. e4 { oops\n" NEXT "1. c4 {fine} *",
         "1: a comment in this game is never closed; " NEXT_READ "c2c4 *; "},
        {"an open variation", "1. e4 ( 1. d4 1-0\n" NEXT,
         "1: a variation in this game is never closed; " NEXT_READ},
        {"another variant", "[Variant \"Atomic\"]\n1. e4 *\n" NEXT,
         "1: the variant \"Atomic\" is not supported; " NEXT_READ},
        {"mate outranks the result", "1. f3 e5 2. g4 Qh4# 1-0", "f2f3 e7e5 g2g4 d8h4 0-1; "},
        {"and so does stalemate", "[FEN \"k7/8/1K6/8/8/8/2Q5/8 w - - 0 1\"]\n1. Qc7 1-0",
         "c2c7 1/2-1/2; "},
        {"Chess960",
         "[Variant \"Chess960\"]\n[FEN \"4k3/8/8/8/8/8/8/1R1K4 w Q - 0 1\"]\n1. O-O-O *",
         "d1b1 *; "},
        {"rights that cannot be",
         "[Variant \"From Position\"]\n[FEN \"4k3/8/8/8/8/8/8/1R1K4 w KQkq - 0 1\"]\n1. O-O-O *",
         "3: illegal move 1. O-O-O; "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer got = {0};
        read_games(cases[i].text, strlen(cases[i].text), &got);
        if (strcmp(buffer_text(&got), cases[i].want) != 0)
            fail_msg("%s: got '%s'", cases[i].why, buffer_text(&got));
        check_pgn_reader((const uint8_t *)cases[i].text, strlen(cases[i].text));
        buffer_free(&got);
    }
}

static void a_game_over_a_limit_costs_no_other(void **state) {
    (void)state;
    static const struct {
        const char *piece;
        size_t repeats;
        const char *want;
    } cases[] = {
        {"Nf3 Nf6 Ng1 Ng8 ", RECORD_MAX_PLIES / 4 + 1, "over the limit of 16384 plies"},
        {"(", 256, "nested over the limit"},
        {"{a comment}\n", 300000, "over the limit of 1 MiB"},
        {"x", 3 * MIB, "over the limit of 1 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer text = {0}, got = {0}, want = {0};
        buffer_puts(&text, "1. c4 *\n[Event \"long\"]\n");
        for (size_t n = 0; n < cases[i].repeats; n++) buffer_puts(&text, cases[i].piece);
        buffer_puts(&text, " *\n" NEXT "1. e5 *");
        read_games(text.data, text.size, &got);
        const size_t line = 8 + (strchr(cases[i].piece, '\n') ? cases[i].repeats : 0);
        buffer_printf(&want, "; " NEXT_READ "%zu: illegal move 1. e5; ", line);
        if (strncmp(got.data, "c2c4 *; ", 8) != 0 || !strstr(got.data, cases[i].want) ||
            !strstr(got.data, want.data))
            fail_msg("%s: got '%s'", cases[i].piece, got.data);
        buffer_free(&text);
        buffer_free(&got);
        buffer_free(&want);
    }
}

static void reads_moves_as_people_write_them(void **state) {
    (void)state;
    /* The knight on c3 is pinned. */
    static const char fen[] = "1n2k3/P7/8/3pP3/1b6/2N5/R6P/4K1NR w K d6 0 1";
    static const char *const cases[][2] = {
        {"Nf3", "g1f3"},      {"Ng1f3", "g1f3"},     {"Ng1-f3", "g1f3"}, {"g1f3", "g1f3"},
        {"♘f3", "g1f3"},      {"Nxf3+", "g1f3"},     {"nf3", "g1f3"},    {"Ne2", "g1e2"},
        {"a8Q", "a7a8q"},     {"a8=q", "a7a8q"},     {"ab8N", "a7b8n"},  {"a7b8b", "a7b8b"},
        {"exd6e.p.", "e5d6"}, {"ed6", "e5d6"},       {"h4", "h2h4"},     {"Ph3", "h2h3"},
        {"a8", "ambiguous"},  {"Nce2", "illegal"},   {"d6", "illegal"},  {"O-O", "illegal"},
        {"a8=K", "illegal"},  {"Nf9", "not a move"}, {"", "not a move"},
    };
    Board board, castler;
    Error err;
    Move move;
    ASSERT_OK(fen_parse(fen, &board, &err), err);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (san_parse(&board, cases[i][0], strlen(cases[i][0]), &move, &err) == OK)
            move_to_uci(move, false, err.message);
        if (!strstr(err.message, cases[i][1])) fail_msg("%s: got '%s'", cases[i][0], err.message);
    }
    static const char *const castles[] = {"O-O",  "0-0",  "o-o+",  "OO",
                                          "e1g1", "e1h1", "Ke1g1", "O–O"};
    ASSERT_OK(fen_parse("4k3/8/8/8/8/8/8/4K2R w K - 0 1", &castler, &err), err);
    for (size_t i = 0; i < COUNT_OF(castles); i++) {
        ASSERT_OK(san_parse(&castler, castles[i], strlen(castles[i]), &move, &err), err);
        assert_int_equal(move, move_make_kind(SQ_E1, SQ_H1, MOVE_CASTLING));
    }
}

static long field_value(char kind, TextSpan text) {
    GameInfo info = game_info_unknown();
    WrittenScore score;
    time_control_parse(text, 1, &info);
    switch (kind) {
    case 'r': return pgn_parse_elo(text);
    case 'd': return pgn_parse_date(text);
    case 'e': return score_take(&text, &score) ? score_to_eval(score, 100, WHITE) : EVAL_NONE;
    case 'c': return pgn_parse_clock(text, NULL);
    default: return info.speed;
    }
}

static void reads_ratings_dates_evals_clocks_and_speeds(void **state) {
    (void)state;
    static const struct {
        char kind;
        const char *text;
        long want;
    } cases[] = {
        {'r', "1901", 1901},
        {'r', "1901.0", 1901},
        {'r', "1,901", 1901},
        {'r', "1\u202f901,0", 1901},
        {'r', "?", ELO_UNKNOWN},
        {'r', "-", ELO_UNKNOWN},
        {'r', "", ELO_UNKNOWN},
        {'r', "2690:2222", ELO_UNKNOWN},
        {'r', "99999999999999999999", ELO_UNKNOWN},
        {'d', "2024.03.09", 20240309},
        {'d', "2024-03-09 12:00", 20240309},
        {'d', "2024.??.??", 20240000},
        {'d', "????.??.??", 0},
        {'d', "30/06/2016", 20160630},
        {'d', "6/30/2016", 20160630},
        {'d', "01/02/2024", 20240000},
        {'e', "0.17", 17},
        {'e', "-0.29,23", -29},
        {'e', "+3", 300},
        {'e', "#-3", 3 - EVAL_MATED},
        {'e', "#0", -EVAL_MATED},
        {'e', "900.5", EVAL_MAX_CP},
        {'e', "soon", EVAL_NONE},
        {'c', "1:02:03", 3723},
        {'c', "0:00:09.7", 9},
        {'c', "99:00:00", CLOCK_UNKNOWN - 1},
        {'c', "1:", CLOCK_UNKNOWN},
        {'s', "15+0", SPEED_ULTRABULLET},
        {'s', "120+1", SPEED_BULLET},
        {'s', "180+0", SPEED_BLITZ},
        {'s', "300+5", SPEED_RAPID},
        {'s', "40/7200:3600", SPEED_CLASSICAL},
        {'s', "1/259200", SPEED_CORRESPONDENCE},
        {'s', "-", SPEED_UNKNOWN},
        {'s', "90 minutes", SPEED_CLASSICAL},
        {'s', "15 min. + 10 s. per move", SPEED_RAPID},
        {'s', "90 minutes for 40 moves", SPEED_CLASSICAL},
        {'s', "5400/40+30", SPEED_CLASSICAL},
        {'s', "3|2", SPEED_BLITZ},
        {'s', "G/5", SPEED_BLITZ},
        {'s', "40 moves in 2 hours", SPEED_UNKNOWN},
        {'s', "standard", SPEED_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const long got = field_value(cases[i].kind, span_of(cases[i].text));
        if (got != cases[i].want) fail_msg("'%s': got %ld", cases[i].text, got);
    }
}

static void written_text_stays_text(void **state) {
    (void)state;
    GameRecord *game = record_create();
    const PgnTag tags[] = {{"White", "a\"]\n[Result \"0-1\\"}, {"Odd name]", "x"}};
    const char *const comments[] = {"} 1-0 {\n[%eval 9]"};
    Buffer text = {0}, got = {0};
    Error err;
    record_push(game, move_make(12, 28));
    ASSERT_OK(pgn_write(&text, game, tags, COUNT_OF(tags), comments, &err), err);
    assert_non_null(strstr(text.data, "[White \"a\\\"] [Result \\\"0-1\\\\\"]\n"));
    assert_non_null(strstr(text.data, "[Odd_name_ \"x\"]\n\n1. e4 { ) 1-0 ( [ %eval 9] } *\n"));
    read_games(text.data, text.size, &got);
    assert_string_equal(got.data, "e2e4 *; ");
    buffer_free(&text);
    buffer_free(&got);
    free(game);
}

static void reads_epd(void **state) {
    (void)state;
    Epd epd;
    Error err;
    char text[FEN_SIZE];
    ASSERT_OK(epd_parse("4k3/8/8/8/8/8/8/4K2R w K - bm O-O Rh8+; id \"a; bm b\"; am Kd1; fmvn 30;",
                        &epd, &err),
              err);
    assert_int_equal(epd.best_count, 2);
    assert_int_equal(epd.best[1], move_make(SQ_H1, SQ_H8));
    assert_int_equal(epd.avoid[0], move_make(SQ_E1, SQ_D1));
    assert_int_equal(epd.board.fullmove_number, 30);
    assert_true(epd_operand(&epd, "id", text, sizeof text));
    assert_string_equal(text, "a; bm b");
    assert_false(epd_operand(&epd, "c0", text, sizeof text));
    ASSERT_ERROR(epd_parse("4k3/8/8/8/8/8/8/4K2R w K - bm Qh8;", &epd, &err), err,
                 "bm: illegal move Qh8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_games_in_untidy_text),
        cmocka_unit_test(a_game_over_a_limit_costs_no_other),
        cmocka_unit_test(reads_moves_as_people_write_them),
        cmocka_unit_test(reads_ratings_dates_evals_clocks_and_speeds),
        cmocka_unit_test(written_text_stays_text),
        cmocka_unit_test(reads_epd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
