#include <math.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "chess/move_text.h"
#include "model/heads/uci_moves.h"
#include "tests/model/support/rig.h"
#include "tests/support/test.h"

#define CASTLES_AND_PROMOTES "r3k2r/8/8/8/8/8/1p6/R3K3 b kq - 0 1"

/* A net whose head reads learned values of that shape, whatever the position. */
static Config *head_config(const char *shape, const char *head) {
    char text[512];
    snprintf(text, sizeof text,
             "[encoder]\nfeatures = turn\nmirror = 1\n[net]\nspread = linear(channels=%s)\n"
             "out = reshape(shape=%s)\n[head only]\ninput = out\n%s\n",
             shape, shape, head);
    for (char *c = strstr(text, "channels="); *c != ')'; c++)
        if (*c == 'x') *c = '*';
    Config *config = NULL;
    Error err;
    ASSERT_OK(config_parse(text, "text", NULL, 0, &config, &err), err);
    return config;
}

static float probability_of(const Prediction *prediction, Move move) {
    for (int i = 0; i < prediction->move_count; i++)
        if (prediction->moves[i] == move) return prediction->probabilities[i];
    fail();
    return 0;
}

static Prediction predict(Rig *rig, const Sample *sample) {
    Net *net = rig_net(rig);
    Prediction prediction;
    rig_predict(net, sample, 1, &prediction);
    net_free(net);
    return prediction;
}

static Prediction learn(Config *config, const Sample *sample, EncodeOptions options,
                        const Sample *shown) {
    Rig rig = rig_open(config, "cpu", 1);
    model_encode(rig.model, sample, options, rig.batch, 0);
    /* A lone output goes through a tanh, which larger steps would saturate. */
    const Node *output = graph_node(model_graph(rig.model), model_head_input(rig.model, 0));
    const float rate = shape_count(output->shape) == 1 ? 0.01f : 0.1f;
    for (int step = 0; step < (model_info(rig.model)->has_value ? 250 : 160); step++) {
        rig_backprop(&rig);
        rig_update(&rig, rate);
    }
    const Prediction prediction = predict(&rig, shown);
    rig_close(&rig);
    return prediction;
}

static const struct {
    const char *shape, *keys;
} policies[] = {
    {"8x8x12", "type = from_to"},
    {"1968", "type = moves"},
    {"1968", "type = moves\nloss_over = legal"},
    {"36", "type = coordinates"},
    {"8x8x2", "type = squares"},
    {"8x8x2", "type = squares\nchoose = two_stage"},
    {"8x8x80", "type = lc0_moves"},
    {"1858", "type = lc0_moves"},
};

/* Targets and scores are written apart, so this is what shows that they mean the same squares. */
static void each_policy_plays_the_move_that_it_was_taught(void **state) {
    (void)state;
    static const char *const moves[] = {"e8g8", "e8c8", "b2a1q", "b2b1n", "h8h2"};
    for (size_t p = 0; p < COUNT_OF(policies); p++)
        for (size_t m = 0; m < COUNT_OF(moves); m++) {
            if (strstr(policies[p].keys, "squares") && strcmp(moves[m], "b2b1n") == 0) continue;
            Sample sample = rig_sample(CASTLES_AND_PROMOTES);
            sample.move = rig_move(&sample, moves[m]);
            const Prediction got = learn(head_config(policies[p].shape, policies[p].keys), &sample,
                                         (EncodeOptions){0}, &sample);
            if (probability_of(&got, sample.move) < 0.9f)
                fail_msg("%s: %s has %f", policies[p].keys, moves[m],
                         probability_of(&got, sample.move));
        }
}

static void targets_are_mirrored_with_the_board(void **state) {
    (void)state;
    Sample sample = rig_sample("4k3/8/8/8/8/8/1p6/R3K3 b - - 0 1");
    const Sample mirrored = rig_sample("3k4/8/8/8/8/8/6p1/3K3R b - - 0 1");
    sample.move = rig_move(&sample, "b2a1q");
    for (size_t p = 0; p < COUNT_OF(policies); p++) {
        const Prediction got = learn(head_config(policies[p].shape, policies[p].keys), &sample,
                                     (EncodeOptions){.augment = true}, &mirrored);
        if (probability_of(&got, rig_move(&mirrored, "g2h1q")) < 0.9f)
            fail_msg("%s", policies[p].keys);
    }
}

static void the_loss_is_the_log_of_the_predicted_probability(void **state) {
    (void)state;
    Sample sample = rig_sample(CASTLES_AND_PROMOTES);
    sample.move = rig_move(&sample, "b2b1r");
    for (size_t p = 0; p <= 2; p += 2) {
        Rig rig = rig_open(head_config(policies[p].shape, policies[p].keys), "cpu", 1);
        rig_encode(&rig, &sample);
        const Prediction prediction = predict(&rig, &sample);
        assert_float_equal(rig_backprop(&rig), -logf(probability_of(&prediction, sample.move)),
                           1e-5);
        rig_close(&rig);
    }
}

static void policy_targets_follow_the_order_of_preference(void **state) {
    (void)state;
    static const struct {
        const char *keys;
        bool visits;
        float played, best;
    } cases[] = {
        {"type = moves", true, 1, 0},
        {"type = moves\ntarget = visits best played", false, 0, 1},
        {"type = moves\ntarget = visits best played", true, 0.25f, 0.75f},
    };
    Sample sample = rig_sample(FEN_START);
    sample.move = rig_move(&sample, "e2e4");
    sample.best = rig_move(&sample, "d2d4");
    sample.visits[0] = (Visit){sample.best, 300};
    sample.visits[1] = (Visit){sample.move, 100};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sample.visit_count = cases[i].visits ? 2 : 0;
        const Prediction got =
            learn(head_config("1968", cases[i].keys), &sample, (EncodeOptions){0}, &sample);
        assert_float_equal(probability_of(&got, sample.move), cases[i].played, 0.01);
        assert_float_equal(probability_of(&got, sample.best), cases[i].best, 0.01);
    }
}

static void value_targets_blend_evals_and_results(void **state) {
    (void)state;
    const float tanh_1 = 0.7615942f;
    const struct {
        const char *keys;
        WhiteEval eval;
        Outcome outcome;
        float want; /* For Black, who is to move. NaN: no target. */
    } cases[] = {
        {"type = wdl", 400, OUTCOME_BLACK_WINS, 0.25f - 0.75f * tanh_1},
        {"type = wdl", -400, OUTCOME_UNKNOWN, tanh_1},
        {"type = wdl", EVAL_NONE, OUTCOME_WHITE_WINS, -1},
        {"type = wdl", EVAL_NONE, OUTCOME_UNKNOWN, NAN},
        {"type = wdl", eval_from_mate(BLACK, 9), OUTCOME_DRAW, 0.75f},
        {"type = wdl\neval_share = 0", 400, OUTCOME_DRAW, 0},
        {"type = wdl\neval_share = 0", 400, OUTCOME_UNKNOWN, NAN},
        {"type = wdl\neval_share = 1", EVAL_NONE, OUTCOME_DRAW, NAN},
        {"type = value\neval_share = 1\neval_scale = 100", 100, OUTCOME_DRAW, -tanh_1},
        {"type = value\nside = white", 400, OUTCOME_UNKNOWN, -tanh_1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sample sample = rig_sample(CASTLES_AND_PROMOTES);
        sample.eval = cases[i].eval;
        sample.outcome = (uint8_t)cases[i].outcome;
        const char *shape = strstr(cases[i].keys, "wdl") ? "3" : "1";
        Model *model = rig_model(head_config(shape, cases[i].keys), true);
        float value = 0;
        assert_int_equal(model_value_target(model, &sample, &value), !isnan(cases[i].want));
        assert_int_equal(model_accepts(model, &sample), !isnan(cases[i].want));
        model_free(model);
        if (isnan(cases[i].want)) continue;
        assert_float_equal(value, cases[i].want, 1e-6);
        const Prediction got =
            learn(head_config(shape, cases[i].keys), &sample, (EncodeOptions){0}, &sample);
        assert_float_equal(got.value, cases[i].want, 0.01);
    }
}

static void values_turn_back_into_centipawns(void **state) {
    (void)state;
    Model *model = rig_model(head_config("1", "type = value\nside = white"), false);
    const Sample black_moves = rig_sample(CASTLES_AND_PROMOTES);
    const float output = 0.5f;
    Prediction prediction;
    assert_true(model_decode(model, &black_moves, (const float *[]){&output}, &prediction));
    assert_int_equal(model_centipawns(model, prediction.value), -200);
    assert_int_equal(model_centipawns(model, 1), 3000);
    assert_false(model_decode(model, &black_moves, (const float *[]){&(float){NAN}}, &prediction));
    model_free(model);
}

static int times_chosen(const Model *model, const Prediction *prediction, float temperature,
                        Move move) {
    Rng rng = rng_seeded(1, 0);
    int count = 0;
    for (int i = 0; i < 9000; i++)
        count += prediction->moves[model_choose_move(model, prediction, temperature, &rng)] == move;
    return count;
}

static void two_stage_samples_the_cubed_piece_then_takes_its_best_square(void **state) {
    (void)state;
    const Sample sample = rig_sample("7k/8/8/8/8/8/P7/7K w - - 0 1");
    const Move pawn = rig_move(&sample, "a2a4"), king = rig_move(&sample, "h1g2");
    float maps[64][2] = {{0}};
    maps[move_from(pawn)][0] = logf(2); /* Twice the king's probability, so 8 to 1 when cubed. */
    maps[move_to(pawn)][1] = 0.1f;
    maps[move_to(king)][1] = 9;
    Prediction prediction;

    Model *model = rig_model(head_config("8x8x2", "type = squares\nchoose = two_stage"), false);
    assert_true(model_decode(model, &sample, (const float *[]){maps[0]}, &prediction));
    const int pawn_count = times_chosen(model, &prediction, 0, pawn);
    assert_in_range(pawn_count, 7850, 8150);
    assert_int_equal(times_chosen(model, &prediction, 0, king), 9000 - pawn_count);
    assert_in_range(times_chosen(model, &prediction, 1, king), 2800, 3200);
    model_free(model);

    model = rig_model(head_config("8x8x2", "type = squares"), false);
    assert_true(model_decode(model, &sample, (const float *[]){maps[0]}, &prediction));
    assert_int_equal(times_chosen(model, &prediction, 0, king), 9000);
    const Sample mated = rig_sample("R6k/8/6K1/8/8/8/8/8 b - - 0 1");
    assert_true(model_decode(model, &mated, (const float *[]){maps[0]}, &prediction));
    assert_int_equal(model_choose_move(model, &prediction, 1, NULL), -1);
    model_free(model);
}

/* Each legal move, down to that depth, must have an index of its own, the one of its UCI text. */
static void check_moves(const Board *board, int depth) {
    MoveList legal;
    movegen_legal(board, &legal);
    bool taken[UCI_MOVE_COUNT] = {false};
    for (int i = 0; i < legal.count; i++) {
        char text[MOVE_TEXT_SIZE];
        const bool promotes = move_to_uci(legal.moves[i], false, text) == 5;
        assert_int_equal(uci_move_to(legal.moves[i]), square_parse(text + 2));
        const int index = uci_move_index(square_parse(text), square_parse(text + 2),
                                         promotes ? move_promotion(legal.moves[i]) : NO_PIECE_TYPE);
        assert_in_range(index, 0, UCI_MOVE_COUNT - 1);
        assert_false(taken[index]);
        taken[index] = true;
        Board after = *board;
        board_make(&after, legal.moves[i]);
        if (depth > 1) check_moves(&after, depth - 1);
    }
}

static void only_the_first_head_of_a_kind_plays(void **state) {
    (void)state;
    Sample sample = rig_sample(CASTLES_AND_PROMOTES);
    sample.move = rig_move(&sample, "h8h2");
    sample.best = rig_move(&sample, "e8c8");
    static const char text[] = "[encoder]\nfeatures = turn\n[net]\n"
                               "a = linear(features, channels=36)\nb = linear(features, "
                               "channels=36)\nc = linear(features, channels=36)\n"
                               "[head a]\ntype = coordinates\ninput = a\ntraining_only = yes\n"
                               "[head b]\ntype = coordinates\ninput = b\ntarget = best\n"
                               "[head c]\ntype = coordinates\ninput = c\n";
    Config *config = NULL;
    Error err;
    ASSERT_OK(config_parse(text, "text", NULL, 0, &config, &err), err);
    const Prediction got = learn(config, &sample, (EncodeOptions){0}, &sample);
    assert_true(probability_of(&got, sample.best) > 0.9f);
}

static void there_are_1968_moves(void **state) {
    (void)state;
    int next = 0;
    for (int promotes = 0; promotes < 2; promotes++)
        for (int pair = 0; pair < 64 * 64; pair++)
            for (int piece = 0; piece < (promotes ? 4 : 1); piece++) {
                const PieceType type = promotes ? (PieceType)(KNIGHT + piece) : NO_PIECE_TYPE;
                const int index = uci_move_index(pair / 64, pair % 64, type);
                if (index >= 0) assert_int_equal(index, next++);
            }
    assert_int_equal(next, 1968);
    Board board;
    const Sample sample = rig_sample(CASTLES_AND_PROMOTES);
    sample_to_board(&sample, &board);
    check_moves(&board, 3);
}

static int check_suite(const char *name) {
    Buffer file = {0};
    Error err;
    ASSERT_OK(file_read_all(test_corpus_path(name).text, 16 * MIB, &file, &err), err);
    int positions = 0;
    char *rest = file.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (line[0] == '#' || !strchr(line, '/')) continue;
        if (strncmp(line, "epd ", 4) == 0) line += 4;
        Board board;
        ASSERT_OK(fen_parse_span(line, strcspn(line, ";"), &board, NULL, &err), err);
        check_moves(&board, 2);
        positions++;
    }
    buffer_free(&file);
    return positions;
}

static void they_cover_the_perft_suites(void **state) {
    (void)state;
    static const char *const suites[] = {"perft/standard.epd", "perft/fischer.epd",
                                         "perft/chess960.perft", "perft/random.perft",
                                         "perft/tricky.perft"};
    int positions = 0;
    for (size_t i = 0; i < COUNT_OF(suites); i++) positions += check_suite(suites[i]);
    assert_true(positions > 8000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_policy_plays_the_move_that_it_was_taught),
        cmocka_unit_test(targets_are_mirrored_with_the_board),
        cmocka_unit_test(the_loss_is_the_log_of_the_predicted_probability),
        cmocka_unit_test(policy_targets_follow_the_order_of_preference),
        cmocka_unit_test(value_targets_blend_evals_and_results),
        cmocka_unit_test(values_turn_back_into_centipawns),
        cmocka_unit_test(two_stage_samples_the_cubed_piece_then_takes_its_best_square),
        cmocka_unit_test(only_the_first_head_of_a_kind_plays),
        cmocka_unit_test(there_are_1968_moves),
        cmocka_unit_test(they_cover_the_perft_suites),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
