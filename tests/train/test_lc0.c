/* Nets in lc0's format, against what lc0 made of them (tests/peers/ask-lc0). PLYKILN_LC0_RECORDS
 * names a folder of fresh records, with each net as it was before export. */
#include <math.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "chess/move_text.h"
#include "model/protobuf.h"
#include "tests/model/support/rig.h"
#include "tests/support/test.h"
#include "train/convert/lc0.h"

#define FIXTURES "tests/train/lc0"

enum { POSITIONS = 8 };
static const double TOLERANCE = 0.003, ROUND_TRIP_TOLERANCE = 1e-4;
static Error err;

/* `text` is what follows "position" in UCI. */
static Sample sample_at(char *text) {
    char *moves = strstr(text, " moves ");
    if (moves) *moves = '\0', moves += strlen(" moves ");
    Board start;
    Game game = {0};
    ASSERT_OK(fen_parse(strcmp(text, "startpos") ? text + strlen("fen ") : FEN_START, &start, &err),
              err);
    ASSERT_OK(game_reset(&game, &start, &err), err);
    for (const char *move; (move = strsep(&moves, " "));)
        ASSERT_OK(game_push(&game, move_from_uci(game_board(&game), move, strlen(move)), &err),
                  err);
    Sample sample;
    sample_from_game(&sample, &game);
    game_free(&game);
    return sample;
}

/* The largest difference from the row's value and its "e2e4:0.65" pairs. */
static double row_error(const Net *net, char *position, const char *value, char *moves) {
    const Sample sample = sample_at(position);
    Prediction got;
    rig_predict(net, &sample, 1, &got);
    double worst = fabs(got.value - strtod(value, NULL));
    for (char *pair; (pair = strsep(&moves, " "));) {
        const Move move = rig_move(&sample, strsep(&pair, ":"));
        int at = 0;
        while (at < got.move_count - 1 && got.moves[at] != move) at++;
        worst = fmax(worst, fabs(got.probabilities[at] - strtod(pair, NULL)));
    }
    return worst;
}

static Net *open_net(const char *folder, const char *name) {
    Path ours, theirs;
    Net *net = NULL;
    ASSERT_OK(path_format(&ours, &err, "%s/%s.safetensors", folder, name), err);
    ASSERT_OK(path_format(&theirs, &err, "%s/%s.pb.gz", folder, name), err);
    ASSERT_OK(path_exists(ours.text) ? net_read(ours.text, &net, &err)
                                     : lc0_read(theirs.text, NULL, &net, &err),
              err);
    return net;
}

static void check_table(const char *folder, const char *table) {
    Path path;
    Buffer text = {0};
    ASSERT_OK(path_format(&path, &err, "%s/%s", folder, table), err);
    ASSERT_OK(file_read_all(path.text, MIB, &text, &err), err);
    Net *net = NULL;
    const char *net_name = "";
    double worst = 0;
    int rows = 0;
    char *rest = strchr(text.data, '\n') + 1;
    for (char *line; (line = strsep(&rest, "\n")) && *line; rows++) {
        const char *name = strsep(&line, "\t");
        if (strcmp(name, net_name) != 0) net_free(net), net = open_net(folder, net_name = name);
        char *position = strsep(&line, "\t"), *value = strsep(&line, "\t");
        const double error = row_error(net, position, value, line);
        if (!(error <= TOLERANCE)) fail_msg("%s, line %d: off by %g", path.text, rows + 2, error);
        worst = fmax(worst, error);
    }
    assert_true(rows >= 10);
    print_message("%s: %d positions, largest difference %.2g\n", path.text, rows, worst);
    net_free(net);
    buffer_free(&text);
}

static void our_nets_give_what_they_give_in_lc0(void **state) {
    (void)state;
    const char *folder = getenv("PLYKILN_LC0_RECORDS");
    check_table(folder ? folder : FIXTURES, "lc0.tsv");
}

static void maia_gives_what_it_gives_in_lc0(void **state) {
    (void)state;
    check_table(test_corpus_path("formats/lc0-nets").text, "EXPECTED.tsv");
}

static void check_round_trip(Net *net) {
    const Path path = test_path("again.pb.gz");
    Net *again = NULL;
    ASSERT_OK(lc0_net_write(net, path.text, &err), err);
    ASSERT_OK(lc0_read(path.text, NULL, &again, &err), err);
    static Prediction before[POSITIONS], after[POSITIONS];
    Sample samples[POSITIONS];
    rig_samples(samples, POSITIONS, 1);
    rig_predict(net, samples, POSITIONS, before);
    rig_predict(again, samples, POSITIONS, after);
    for (int i = 0; i < POSITIONS; i++) {
        assert_float_equal(after[i].value, before[i].value, ROUND_TRIP_TOLERANCE);
        for (int m = 0; m < before[i].move_count; m++)
            assert_float_equal(after[i].probabilities[m], before[i].probabilities[m],
                               ROUND_TRIP_TOLERANCE);
    }
    net_free(again);
    net_free(net);
}

static Net *untrained_net(const char *config, const char *change) {
    Rig rig = rig_open(rig_config(config, (const char *[]){change, NULL}), "cpu", 1);
    Net *net = rig_net(&rig);
    rig_close(&rig);
    return net;
}

static void export_undoes_import(void **state) {
    (void)state;
    check_round_trip(open_net(FIXTURES, "se"));
    check_round_trip(open_net(FIXTURES, "plain"));
    check_round_trip(untrained_net(FIXTURES "/classical.ini", NULL));
}

static void export_undoes_the_import_of_maia(void **state) {
    (void)state;
    check_round_trip(open_net(test_corpus_path("formats/lc0-nets").text, "maia-1500"));
}

static void a_net_that_lc0_would_run_otherwise_is_not_written(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"block.residual.relu1=gelu()", "'tower.0.relu1' is missing or different"},
        {"block.residual.sum=add(conv2, relu1)", "'tower.0.sum' is missing or different"},
        {"encoder.view=white", "other inputs"},
        {"encoder.planes=boards castling_rights black_to_move fifty_moves ones zeros",
         "other inputs"},
        {"head.value.side=white", "no value head"},
        {"head.policy.training_only=yes", "no lc0_moves head"},
        {"net.policy_conv=conv(tower, channels=4)", "not as wide"},
    };
    const Path path = test_path("refused.pb.gz");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Net *net = untrained_net(FIXTURES "/plain.ini", cases[i][0]);
        ASSERT_ERROR(lc0_net_write(net, path.text, &err), err, cases[i][1]);
        assert_false(path_exists(path.text));
        net_free(net);
    }
}

static void other_kinds_are_refused_by_name(void **state) {
    (void)state;
    static const struct {
        int field, value;
        const char *message;
    } cases[] = {
        {KIND_BODY, 6, "is a transformer"},
        {KIND_BODY, 134, "is a transformer"},
        {KIND_BODY, 5, "an ONNX model"},
        {KIND_POLICY, 3, "an attention policy"},
        {KIND_ACTIVATION, 1, "uses Mish"},
        {KIND_INPUT, 132, "input format 132"},
        {KIND_BODY, BODY_SE, "it lacks the first convolution"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer file = {0}, format = {0}, kind = {0};
        protobuf_int(&kind, cases[i].field, cases[i].value);
        protobuf_message(&format, FORMAT_KIND, &kind);
        protobuf_fixed32(&file, NET_MAGIC, LC0_MAGIC);
        protobuf_message(&file, NET_FORMAT, &format);
        Net *net = NULL;
        ASSERT_ERROR(lc0_read(test_file("other.pb", file.data, file.size).text, NULL, &net, &err),
                     err, cases[i].message);
        buffer_free(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_nets_give_what_they_give_in_lc0),
        cmocka_unit_test(maia_gives_what_it_gives_in_lc0),
        cmocka_unit_test(export_undoes_import),
        cmocka_unit_test(export_undoes_the_import_of_maia),
        cmocka_unit_test(a_net_that_lc0_would_run_otherwise_is_not_written),
        cmocka_unit_test(other_kinds_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
