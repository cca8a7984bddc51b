/* Feeds a session commands from UCI's grammar, half of them damaged, while it searches. Every `go`
 * must get one `bestmove`. PLYKILN_FUZZ_ROUNDS and PLYKILN_FUZZ_SEED make a longer or another run.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "engine/uci/session.h"
#include "model/model.h"
#include "model/net.h"
#include "tests/chess/support/positions.h"
#include "tests/support/test.h"

#define PICK(rng, items) (items)[rng_below(rng, COUNT_OF(items))]

static const char *const numbers[] = {
    "0", "1", "2", "3", "7", "40", "-1", "1e308", "99999999999999999999", "nan", "0.5", "x", ""};

static void write_position(Rng *rng, Buffer *line) {
    static const char *const starts[] = {
        FEN_START,
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -",
        "1r2k1r1/pPp1p1P1/8/3p1p2/2P3P1/8/PpP1P1pP/RK5R w HAgb - 98 200",
        "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - -",
        "8/8/8/8/8/2k5/4p3/K7 b - -",
    };
    const char *fen = PICK(rng, starts);
    buffer_printf(line, "position fen %s moves", fen);
    Board board = test_board(fen);
    for (uint64_t plies = rng_below(rng, 2) * rng_below(rng, 150); plies > 0; plies--) {
        MoveList list;
        movegen_legal(&board, &list);
        if (list.count == 0) break;
        const Move move = list.moves[rng_below(rng, (uint64_t)list.count)];
        char text[MOVE_TEXT_SIZE];
        move_to_uci(move, rng_below(rng, 2), text);
        buffer_printf(line, " %s", text);
        board_make(&board, move);
    }
}

/* Never damaged: a slip in a number could ask for all the machine's memory or threads. */
static void write_option(Rng *rng, Buffer *line) {
    static const char *const names[] = {"Threads",     "Hash",      "MultiPV",   "Move Overhead",
                                        "Temperature", "BatchSize", "BeamWidth", "Exploration",
                                        "RootNoise",   "UCI_Elo",   "Ponder",    "UCI_Chess960",
                                        "UCI_ShowWDL", "Search",    "",          "value"};
    static const char *const searches[] = {"auto", "policy", "beam", "puct", "alphabeta"};
    static const char *const others[] = {"Threads value 4",
                                         "UCI_LimitStrength value true",
                                         "UCI_LimitStrength value false",
                                         "UCI_LimitStrength value false",
                                         "EvalFile value <empty>",
                                         "EvalFile value absent"};
    if (rng_below(rng, 3) == 0)
        buffer_printf(line, "setoption name Search value %s", PICK(rng, searches));
    else if (rng_below(rng, 6) == 0)
        buffer_printf(line, "setoption name %s", PICK(rng, others));
    else
        buffer_printf(line, "setoption name %s value %s", PICK(rng, names), PICK(rng, numbers));
}

static void write_go_arguments(Rng *rng, Buffer *line) {
    static const char *const words[] = {
        "wtime", "btime", "winc",     "binc",   "movestogo", "depth",
        "nodes", "mate",  "movetime", "ponder", "infinite",  "searchmoves e2e4 e1g1 e2e1q"};
    for (uint64_t count = rng_below(rng, 5); count > 0; count--)
        buffer_printf(line, " %s %s", PICK(rng, words), PICK(rng, numbers));
}

/* Leaves the first `kept` bytes alone. */
static void maybe_damage(Rng *rng, Buffer *line, size_t kept) {
    static const char likely[] = "pnbrqkPNBRQK12345678/ -wacdefgh\t\r";
    for (int hits = 0; line->size > kept && hits < 8 && rng_below(rng, 2); hits++) {
        const size_t span = rng_below(rng, 2) ? MIN(line->size - kept, 80) : line->size - kept;
        const size_t at = kept + rng_below(rng, span);
        if (rng_below(rng, 8) == 0)
            buffer_truncate(line, at);
        else if (rng_below(rng, 4) == 0)
            line->data[at] = (char)(1 + rng_below(rng, 255));
        else
            line->data[at] = likely[rng_below(rng, sizeof likely - 1)];
    }
}

static void send(UciSession *session, Buffer *line) {
    uci_session_handle(session, line->data);
    buffer_truncate(line, 0);
}

static void send_text(UciSession *session, Buffer *line, const char *text) {
    buffer_puts(line, text);
    send(session, line);
}

static void play_round(UciSession *session, Rng *rng, Buffer *line) {
    static const char *const asides[] = {"isready",  "ponderhit", "d", "uci",
                                         "debug on", "stop",      "?"};
    static const char *const changes[] = {"ucinewgame", "position startpos moves e2e4",
                                          "position fen x", "setoption name Hash value 2"};
    write_option(rng, line);
    send(session, line);
    if (rng_below(rng, 10) == 0) send_text(session, line, "ucinewgame");
    write_position(rng, line);
    maybe_damage(rng, line, strlen("position "));
    send(session, line);

    buffer_puts(line, "go");
    write_go_arguments(rng, line);
    maybe_damage(rng, line, strlen("go "));
    send(session, line);
    for (uint64_t count = rng_below(rng, 4); count > 0; count--) {
        clock_sleep_s(0.002 * rng_uniform(rng));
        send_text(session, line, PICK(rng, asides));
    }
    if (rng_below(rng, 4) == 0) send_text(session, line, PICK(rng, changes));
    send_text(session, line, "stop");
}

static uint64_t number_from_environment(const char *name, uint64_t fallback) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

/* The others are stopped within moments. These run on, so that the helpers share real work. */
static void play_threaded_round(UciSession *session, Rng *rng, Buffer *line) {
    const char *corpus = getenv("PLYKILN_CORPUS");
    buffer_printf(line, "setoption name SyzygyPath value %s%s", corpus ? corpus : "",
                  corpus ? "/syzygy" : "");
    send(session, line);
    send_text(session, line, "setoption name Threads value 4");
    if (rng_below(rng, 3) == 0)
        buffer_puts(line, "position fen 8/5k2/3r1p2/8/2R5/4P3/5K2/8 w - -");
    else
        write_position(rng, line);
    send(session, line);
    send_text(session, line, "go ponder nodes 8000 wtime 9999999 btime 9999999");
    send_text(session, line, "isready");
    send_text(session, line, "ponderhit");
}

static void fuzz(const char *net, uint64_t share, void (*play)(UciSession *, Rng *, Buffer *)) {
    const uint64_t rounds = number_from_environment("PLYKILN_FUZZ_ROUNDS", 200) / share;
    Rng rng = rng_seeded(number_from_environment("PLYKILN_FUZZ_SEED", 1), 0);
    SearchOptions options = search_options_default();
    options.hash_mb = 1;
    UciSession *session;
    Error err;
    ASSERT_OK(uci_session_create(net, &options, 1, &session, &err), err);

    const Path transcript = test_path("transcript");
    fflush(stdout);
    const int own_stdout = dup(STDOUT_FILENO);
    assert_non_null(freopen(transcript.text, "w", stdout));
    Buffer text = {0};
    for (uint64_t i = 0; i < rounds; i++) play(session, &rng, &text);
    uci_session_finish(session);
    uci_session_free(session);
    dup2(own_stdout, STDOUT_FILENO);
    close(own_stdout);

    ASSERT_OK(file_read_all(transcript.text, GIB, &text, &err), err);
    uint64_t moves = 0;
    char *rest = text.data;
    for (const char *line; (line = strsep(&rest, "\n"));)
        moves += strncmp(line, "bestmove ", 9) == 0;
    assert_int_equal(moves, rounds);
    buffer_free(&text);
}

static Path write_untrained_net(const char *config_path) {
    Config *config;
    Model *model;
    Net *net;
    Weights weights = {0};
    Error err;
    ASSERT_OK(config_read(config_path, NULL, 0, &config, &err), err);
    ASSERT_OK(model_create(config, (ModelOptions){0}, &model, &err), err);
    float *flat = calloc(graph_weight_count(model_graph(model)), sizeof *flat);
    assert_non_null(flat);
    graph_initialize(model_graph(model), 1, flat);
    ASSERT_OK(weights_from_flat(model_graph(model), flat, &weights, &err), err);
    ASSERT_OK(net_create(config, &weights, &net, &err), err);
    const Path path = test_path("untrained.safetensors");
    ASSERT_OK(net_write(net, path.text, &err), err);
    net_free(net);
    weights_free(&weights);
    free(flat);
    model_free(model);
    config_free(config);
    return path;
}

static void survives_with_a_policy_net(void **state) {
    (void)state;
    const Path path = write_untrained_net("tests/model/tiny.ini");
    fuzz(path.text, 1, play_round);
}

static void survives_with_the_built_in_net(void **state) {
    (void)state;
    fuzz("nnue", 1, play_round);
}

static void searches_the_built_in_net_on_four_threads(void **state) {
    (void)state;
    fuzz("nnue", 20, play_threaded_round);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(survives_with_a_policy_net),
                                       cmocka_unit_test(survives_with_the_built_in_net),
                                       cmocka_unit_test(searches_the_built_in_net_on_four_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
