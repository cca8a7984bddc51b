#include <stdlib.h>

#include "chess/fen.h"
#include "match/book.h"
#include "match/entrant.h"
#include "match/puzzle_set.h"
#include "tests/support/test.h"

#define BACK_RANK "6k1/p4ppp/8/8/8/8/8/R3K3 b - - 0 1"
#define MATED "R5k1/5ppp/8/8/8/8/8/4K3 b - -"

static Path text_file(const char *text) { return test_file("input", text, strlen(text)); }

static void reads_time_controls(void **state) {
    (void)state;
    static const struct {
        const char *text, *want; /* NULL if refused. */
    } cases[] = {{"8+0.08", "8+0.08"},
                 {"40/1:30+2", "40/90+2"},
                 {"0+1", "0+1"},
                 {"60", "60"},
                 {"0"},
                 {"8+"},
                 {"-1+2"},
                 {"0/5"},
                 {"1e99"},
                 {"nan"},
                 {"8+1s"},
                 {""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Limit limit = {0};
        if ((limit_set(&limit, "tc", cases[i].text, NULL) == OK) != (cases[i].want != NULL))
            fail_msg("%s", cases[i].text);
        if (cases[i].want) assert_string_equal(limit_time_control(&limit).text, cases[i].want);
    }
}

static void splits_a_player_at_its_options_only(void **state) {
    (void)state;
    const Limit shared = {.movetime_ms = 5};
    Entrant *e;
    Error err;
    ASSERT_OK(entrant_open("uci:./a,b/c=d --x,Skill Level=3,nodes=9,name=x, y", &shared, &e, &err),
              err);
    assert_string_equal(e->source, "./a,b/c=d --x");
    assert_string_equal(e->name, "x, y");
    assert_string_equal(limit_describe(&e->limit).text, "nodes=9");
    assert_int_equal(e->option_count, 1);
    assert_string_equal(e->options[0].name, "Skill Level");
    entrant_close(e);
    ASSERT_ERROR(entrant_open("uci:a,nodes=many", &shared, &e, &err), err, "nodes: 'many'");
    ASSERT_ERROR(entrant_open("uci:a", &(Limit){0}, &e, &err), err, "no limit");
    ASSERT_ERROR(entrant_open("net,Colour=red", &shared, &e, &err), err, "Colour");
}

static int by_hash(const void *a, const void *b) {
    return (*(const Hash *)a > *(const Hash *)b) - (*(const Hash *)a < *(const Hash *)b);
}

static int count_distinct_openings(bool chess960, int pairs) {
    static Hash hashes[4000];
    Book *book;
    Game game = {0};
    Error err;
    ASSERT_OK(book_built_in(chess960, 1, &book, &err), err);
    for (int i = 0; i < pairs; i++) {
        ASSERT_OK(book_opening(book, i, &game, &err), err);
        if (chess960) assert_int_equal(bb_count(game_board(&game)->castling), 4);
        hashes[i] = game_hash(&game);
    }
    game_free(&game);
    book_free(book);
    qsort(hashes, (size_t)pairs, sizeof(Hash), by_hash);
    int distinct = 1;
    for (int i = 1; i < pairs; i++) distinct += hashes[i] != hashes[i - 1];
    return distinct;
}

static void built_in_openings_differ_even_past_the_end(void **state) {
    (void)state;
    assert_int_equal(count_distinct_openings(false, 1000), 1000);
    assert_in_range(count_distinct_openings(false, 4000), 3950, 4000);
    assert_int_equal(count_distinct_openings(true, 960), 960);
}

static void reads_books(void **state) {
    (void)state;
    static const struct {
        const char *why, *text;
        int64_t openings;
        size_t skipped, plies;
    } cases[] = {
        {"EPD", "# note\r\n\r\n" FEN_START "\r\n" BACK_RANK " id \"x\";", 2, 0, 0},
        {"a damaged line first", "8/8/8 w\n" FEN_START "\n" MATED "\n", 1, 2, 0},
        {"PGN cut to length",
         "[Event \"a\"]\n\n1. e4 e5 2. Nf3 Nc6 *\n\n[Event \"b\"]\n\n1. e5 *\n", 1, 1, 3},
        {"bare movetext", "1. d4 d5 *\n", 1, 0, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Book *book;
        Game game = {0};
        Skips skips = {0};
        Error err;
        ASSERT_OK(book_read(text_file(cases[i].text).text, 3, 1, &book, &skips, &err), err);
        ASSERT_OK(book_opening(book, 5, &game, &err), err);
        if (book_capacity(book) != cases[i].openings || skips.count != cases[i].skipped ||
            game.plies != cases[i].plies)
            fail_msg("%s: %d openings, %zu skipped", cases[i].why, (int)book_capacity(book),
                     skips.count);
        game_free(&game);
        book_free(book);
    }
    Book *book;
    Error err;
    ASSERT_ERROR(book_read(text_file(MATED).text, 3, 1, &book, &(Skips){0}, &err), err,
                 "input:1: the game is already over");
}

static void reads_puzzles_in_every_layout(void **state) {
    (void)state;
    static const struct {
        const char *text, *id, *themes;
        int rating;
        size_t skipped;
    } cases[] = {
        {"PuzzleId,FEN,Moves,Rating,Themes\nab," BACK_RANK ",a7a6 a1a6,900,x y\n", "ab", "x y",
         900},
        {"ab," BACK_RANK ",a7a6 a1a6,900,75,90,12,x,url,\n", "ab", "x", 900},
        {BACK_RANK ",a7a6 a1a6,900\n", "line 1", "", 900},
        {BACK_RANK ";a7a6 a1a6;900.0\n", "line 1", "", 900},
        {"9/8/8/8/8/8/8/8 w - -,e2e4 e7e5\n" BACK_RANK ",a7a6 a1a6,\"1,901\"\n", "line 2", "", 1901,
         1},
        {BACK_RANK "\ta7a6 a1a6\t900\n", "line 1", "", 900},
        {"My puzzles\n\nmoves;fen\na7a6 a1a7;" BACK_RANK "\n\"a7a6 a1a6\"; " BACK_RANK "\n",
         "line 5", "", 0, 1},
        {"FEN,Moves,Rating,Themes\n" BACK_RANK ",a7a6\u00a0a1a6,1\u00a0901,x\u00a0y \u00e0\n",
         "line 2", "x y \u00e0", 1901},
        {"FEN,Moves,Rating,Themes\n" BACK_RANK ",a7a6 a1a6,?,x\xa0y\n", "line 2", "x y", 0},
        {BACK_RANK ",a7a6 a1a6,1.492E+03\n", "line 1", "", 1492},
        {BACK_RANK ",a7a6 a1a6,19o1\n" BACK_RANK ",a7a6 a1a6,900\n", "line 2", "", 900, 1},
        {FEN_START "\n" BACK_RANK " am a6; id \"one, two\";\n", "one, two", "", 0, 1},
    };
    PuzzleSet set;
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_OK(puzzle_set_read(text_file(cases[i].text).text, 0, &set, &err), err);
        if (set.count != 1 || set.skips.count != cases[i].skipped ||
            set.puzzles->rating != cases[i].rating)
            fail_msg("row %zu: %zu puzzles, %zu skipped", i, set.count, set.skips.count);
        assert_string_equal(set.text.data + set.puzzles->id, cases[i].id);
        assert_string_equal(set.text.data + set.puzzles->themes, cases[i].themes);
        puzzle_set_free(&set);
    }
    ASSERT_ERROR(puzzle_set_read(text_file("name,age\nx,3\n").text, 0, &set, &err), err,
                 "FEN and Moves; its first row has: name, age");
}

static void a_row_over_a_limit_costs_only_itself(void **state) {
    (void)state;
    Buffer text = {0};
    buffer_puts(&text, "FEN,Moves\n" BACK_RANK ",a7a6 a1a6\nx");
    for (int i = 0; i < 2000; i++) buffer_putc(&text, ',');
    buffer_puts(&text, "\n" BACK_RANK ",a7a6 a1a6\n");
    PuzzleSet set;
    Error err;
    ASSERT_OK(puzzle_set_read(text_file(buffer_text(&text)).text, 0, &set, &err), err);
    assert_true(set.count == 2 && set.skips.count == 1);
    puzzle_set_free(&set);
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_time_controls),
        cmocka_unit_test(splits_a_player_at_its_options_only),
        cmocka_unit_test(built_in_openings_differ_even_past_the_end),
        cmocka_unit_test(reads_books),
        cmocka_unit_test(reads_puzzles_in_every_layout),
        cmocka_unit_test(a_row_over_a_limit_costs_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
