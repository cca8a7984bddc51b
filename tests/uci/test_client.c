#include <stdio.h>
#include <unistd.h>

#include "chess/fen.h"
#include "chess/move_text.h"
#include "tests/support/test.h"
#include "uci/client.h"
#include "uci/command.h"
#include "uci/lines.h"

#define FAULTY "tests/uci/support/faulty-engine "
enum { PATIENT_MS = 60000 };

static void splits_commands_without_a_shell(void **state) {
    (void)state;
    static const struct {
        const char *line, *words; /* Each word followed by a bar; NULL if refused. */
    } cases[] = {
        {"  engine  --net\ta ", "engine|--net|a|"},
        {"'my engine' --name=\"it's\" ''", "my engine|--name=it's||"},
        {"a;b $HOME `c` >d *", "a;b|$HOME|`c`|>d|*|"},
        {"engine 'open", NULL},
        {"  ", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CommandWords argv;
        Buffer joined = {0};
        const Status status = command_split(cases[i].line, &argv, NULL);
        assert_int_equal(status == OK, cases[i].words != NULL);
        for (char **word = argv.words; status == OK && *word; word++)
            buffer_printf(&joined, "%s|", *word);
        if (cases[i].words) assert_string_equal(buffer_text(&joined), cases[i].words);
        buffer_free(&joined);
    }
}

static void reads_info_lines(void **state) {
    (void)state;
    static const struct {
        const char *text;
        UciReply want;
    } cases[] = {
        {"depth 7 seldepth 9 multipv 1 score cp -31 nodes 900 pv e2e4",
         {"", true, false, -31, 7, 900}},
        {"score  mate -2 lowerbound depth 3", {"", true, true, -2, 3, 0}},
        {"score cp 3 pv e2e4  e7e5 g1f3", {.has_score = true, .score = 3, .expected = "e7e5"}},
        {"pv e2e4 score cp 3", {.has_score = true, .score = 3}},
        {"depth 7 multipv 2 score cp 5", {""}},
        {"string depth 9 score cp 1", {""}},
        {"depth score cp", {""}},
        {"score cp 99999999999999999999999", {"", true, false, 1000000, 0, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        UciReply got = {0};
        const UciReply *want = &cases[i].want;
        if (uci_is_main_line(cases[i].text)) uci_read_info(cases[i].text, &got);
        if (got.has_score != want->has_score || got.is_mate != want->is_mate ||
            got.score != want->score || got.depth != want->depth || got.nodes != want->nodes ||
            strcmp(got.expected, want->expected) != 0)
            fail_msg("%s: score %d, depth %d", cases[i].text, got.score, got.depth);
    }
}

static Status search(UciClient *client, const char *fen, int64_t timeout_ms, UciReply *reply,
                     Error *err) {
    Board board;
    TRY(fen_parse(fen, &board, err));
    TRY(uci_go(client, &(UciPosition){.start = &board}, &(UciLimits){.depth = 4}, err));
    return uci_wait(client, timeout_ms, reply, err);
}

static void tells_faults_apart(void **state) {
    (void)state;
    static const struct {
        const char *command;
        int64_t timeout_ms;
        UciFault fault;
        const char *message;
    } cases[] = {
        {FAULTY "crash", PATIENT_MS, UCI_CRASHED,
         "(exit status 3) before sending bestmove, and said: out of luck"},
        {FAULTY "crash-with-child", PATIENT_MS, UCI_CRASHED, "(exit status 3) before"},
        {FAULTY "stall", 20, UCI_STALLED, "no bestmove within 20 ms"},
        {FAULTY "flood", PATIENT_MS, UCI_FLOODED, "flooded"},
        {FAULTY "flood-stderr", PATIENT_MS, UCI_FLOODED, "flooded"},
        {FAULTY "endless-line", PATIENT_MS, UCI_FLOODED, "flooded"},
        {FAULTY "late", 500, UCI_LATE, "took over 500 ms"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        UciClient *client;
        UciReply reply;
        Error err;
        ASSERT_OK(uci_open(cases[i].command, NULL, &client, &err), err);
        ASSERT_ERROR(search(client, FEN_START, cases[i].timeout_ms, &reply, &err), err,
                     cases[i].message);
        assert_int_equal(uci_fault(client), cases[i].fault);
        uci_close(client);
    }
}

static void refuses_what_is_no_engine(void **state) {
    (void)state;
    UciClient *client;
    Error err;
    ASSERT_ERROR(uci_open("no-such-engine x", NULL, &client, &err), err,
                 "cannot start no-such-engine");
    ASSERT_ERROR(uci_open("false", NULL, &client, &err), err,
                 "(exit status 1) before sending uciok");
    ASSERT_ERROR(uci_open("cat", &(UciSettings){.ready_timeout_ms = 30}, &client, &err), err,
                 "no uciok within 30 ms");
    atomic_bool cancel = true;
    ASSERT_ERROR(uci_open("cat", &(UciSettings){.cancel = &cancel}, &client, &err), err,
                 "cancelled");
}

static void checks_options_and_takes_a_bare_bestmove(void **state) {
    (void)state;
    UciClient *client;
    UciReply reply;
    Error err;
    ASSERT_OK(uci_open(FAULTY "terse", NULL, &client, &err), err);
    assert_string_equal(uci_name(client), "Faulty \"<b>\" engine");
    ASSERT_OK(uci_set_option(client, "skill level", "-2", &err), err);
    ASSERT_ERROR(uci_set_option(client, "Skill Level", "21", &err), err, "from -2 to 20");
    ASSERT_ERROR(uci_set_option(client, "Skill", "1", &err), err, "no option 'Skill'");
    ASSERT_ERROR(uci_set_option(client, "Log File", "a\nquit", &err), err, "one line");
    ASSERT_OK(uci_new_game(client, &err), err);
    ASSERT_OK(search(client, FEN_START, PATIENT_MS, &reply, &err), err);
    assert_string_equal(reply.move, "e2e4");
    assert_false(reply.has_score);
    uci_close(client);
}

static void drives_stockfish(void **state) {
    (void)state;
    if (access("/usr/games/stockfish", X_OK) != 0) SKIP_BECAUSE("stockfish is not installed");
    UciClient *client;
    UciReply reply;
    Error err;
    ASSERT_OK(uci_open("stockfish", NULL, &client, &err), err);
    ASSERT_OK(search(client, "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", PATIENT_MS, &reply, &err), err);
    assert_string_equal(reply.move, "a1a8");
    assert_true(reply.is_mate && reply.score == 1 && reply.depth == 4);
    uci_close(client);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_commands_without_a_shell),
        cmocka_unit_test(reads_info_lines),
        cmocka_unit_test(tells_faults_apart),
        cmocka_unit_test(refuses_what_is_no_engine),
        cmocka_unit_test(checks_options_and_takes_a_bare_bestmove),
        cmocka_unit_test(drives_stockfish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
