#include "chess/fen.h"
#include "tests/model/support/rig.h"
#include "tests/support/test.h"

typedef struct {
    Model *model;
    Batch *batch;
} Encoding;

/* A net that takes one of the encoder's tensors, with whatever else `keys` holds. */
static Encoding open_encoder(const char *tensor, const char *keys) {
    char text[512];
    snprintf(text, sizeof text,
             "[encoder]\n%s = %s\n[net]\na = %s(channels=1)\nb = mean()\n"
             "[head value]\ntype = value\ninput = b\n",
             tensor, keys, strcmp(tensor, "tokens") == 0 ? "embedding" : "linear");
    Config *config = NULL;
    Error err;
    ASSERT_OK(config_parse(text, "text", NULL, 0, &config, &err), err);
    Encoding encoding = {rig_model(config, false)};
    ASSERT_OK(batch_create(model_graph(encoding.model), 2, &encoding.batch, &err), err);
    return encoding;
}

static void close_encoder(Encoding encoding) {
    batch_free(encoding.batch);
    model_free(encoding.model);
}

static const void *encode(Encoding e, const Sample *sample, EncodeOptions options, int row) {
    model_encode(e.model, sample, options, e.batch, row);
    return batch_input(e.batch, 1, row);
}

static size_t row_bytes(Encoding e) {
    const Node *input = graph_node(model_graph(e.model), 1);
    return shape_count(input->shape) * type_bytes(input->spec.type);
}

static Bitboard squares(const char *names) {
    Bitboard set = 0;
    for (size_t i = 0; i < strlen(names); i += 3)
        set |= bb_square(square_make(names[i] - 'a', names[i + 1] - '1'));
    return set;
}

#define BLACK_MAY_TAKE_EN_PASSANT "r3k3/8/8/8/3pP3/8/8/1N2K2R b Kq e3 0 9"

static void planes_are_from_the_movers_side(void **state) {
    (void)state;
    const Encoding e = open_encoder("planes", "pieces castling en_passant history attacks");
    Sample sample = rig_sample(BLACK_MAY_TAKE_EN_PASSANT);
    sample.previous[0] = move_make(12, 28); /* e2e4 */
    const char *const want[] = {
        "d5",    "",   "",   "a1",
        "",      "e1", /* Black's pieces, as ours */
        "e5",    "b8", "",   "h8",
        "",      "e8",                                           /* White's */
        "a1",    "h8", "e6",                                     /* Castling and en passant */
        "e7",    "e5", "",   "",                                 /* History */
        "c6 e6", "",   "",   "b1 c1 d1 e1 a2 a3 a4 a5 a6 a7 a8", /* Our first four kinds' attacks */
    };
    const Bitboard *planes = encode(e, &sample, (EncodeOptions){0}, 0);
    for (size_t i = 0; i < COUNT_OF(want); i++)
        if (planes[i] != squares(want[i])) fail_msg("plane %zu is %016lx", i, planes[i]);
    close_encoder(e);
}

static void reference_models_see_the_board_from_white(void **state) {
    (void)state;
    const Sample sample = rig_sample(BLACK_MAY_TAKE_EN_PASSANT);
    Encoding e = open_encoder("signed_planes", "pieces\nview = white");
    const float(*board)[6] = encode(e, &sample, (EncodeOptions){0}, 0);
    assert_true(board[SQ_A8][1] == 1 && board[SQ_B1][2] == -1 && board[SQ_E1][5] == -1);
    close_encoder(e);

    e = open_encoder("planes", "colors kinds\nview = white");
    const Bitboard *planes = encode(e, &sample, (EncodeOptions){0}, 0);
    assert_true(planes[0] == squares("a8 e8 d4") && planes[2] == squares("a8 h1"));
    assert_true(planes[7] == squares("d4 e4"));
    close_encoder(e);

    e = open_encoder("tokens", "pieces\nview = white");
    const int16_t *tokens = encode(e, &sample, (EncodeOptions){0}, 0);
    assert_true(tokens[SQ_A1] == 0 && tokens[SQ_B1] == 2 && tokens[SQ_E8] == 12);
    close_encoder(e);

    e = open_encoder("features", "turn castling en_passant squares\nview = white");
    const float *features = encode(e, &sample, (EncodeOptions){0}, 0);
    const float want[] = {0, 1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1};
    assert_memory_equal(features, want, sizeof want);
    assert_true(features[13 + 13 * SQ_B1 + 2] == 1);
    close_encoder(e);
}

static void ratings_fall_between_knots(void **state) {
    (void)state;
    static const struct {
        uint16_t elo;
        float knots[13];
    } cases[] = {
        {ELO_UNKNOWN, {0}}, {100, {1}},          {1550, {[4] = 0.25f, 0.75f}},
        {3000, {[12] = 1}}, {65535, {[12] = 1}},
    };
    const Encoding e = open_encoder("features", "ratings\nhide_ratings = 1");
    Sample sample = rig_sample(BLACK_MAY_TAKE_EN_PASSANT);
    sample.elo[WHITE] = 800;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sample.elo[BLACK] = cases[i].elo;
        const float *features = encode(e, &sample, (EncodeOptions){0}, 0);
        assert_memory_equal(features, cases[i].knots, sizeof cases[i].knots);
        assert_true(features[13 + 1] == 1);
    }
    assert_memory_equal(encode(e, &sample, (EncodeOptions){true}, 0), (float[26]){0}, row_bytes(e));
    assert_true(model_info(e.model)->uses_ratings);
    close_encoder(e);
}

static void mirrors_only_without_castling(void **state) {
    (void)state;
    static const char *const inputs[][2] = {
        {"planes", "pieces en_passant attacks history colors kinds boards\nmirror = 1"},
        {"signed_planes", "pieces\nmirror = 1"},
        {"features", "squares en_passant\nmirror = 1"},
        {"tokens", "pieces\nmirror = 1"},
    };
    Sample sample = rig_sample("r3k3/8/8/8/3pP3/8/8/1N2K2R b - e3 0 9");
    Sample mirrored = rig_sample("3k3r/8/8/8/3Pp3/8/8/R2K2N1 b - d3 0 9");
    sample.previous[0] = move_make(12, 28);
    mirrored.previous[0] = move_make(11, 27);
    const Sample castling = rig_sample(BLACK_MAY_TAKE_EN_PASSANT);
    const EncodeOptions plain = {0}, augmented = {.augment = true};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const Encoding e = open_encoder(inputs[i][0], inputs[i][1]);
        assert_memory_equal(encode(e, &sample, augmented, 0), encode(e, &mirrored, plain, 1),
                            row_bytes(e));
        assert_memory_equal(encode(e, &castling, augmented, 0), encode(e, &castling, plain, 1),
                            row_bytes(e));
        close_encoder(e);
    }
}

static void hides_history_by_the_key_alone(void **state) {
    (void)state;
    const Encoding e = open_encoder("planes", "history\nhide_history = 0.25");
    Sample sample = rig_sample(FEN_START);
    sample.previous[0] = move_make(45, 62);
    int hidden = 0;
    for (uint64_t key = 0; key < 4000; key++) {
        const EncodeOptions options = {true, key};
        const Bitboard *planes = encode(e, &sample, options, 0);
        assert_memory_equal(planes, encode(e, &sample, options, 1), row_bytes(e));
        hidden += planes[0] == 0;
    }
    assert_in_range(hidden, 900, 1100);
    close_encoder(e);
}

static void hidden_boards_and_clocks_are_those_of_a_bare_fen(void **state) {
    (void)state;
    static const char *const inputs[][2] = {
        {"planes", "boards\nhistory_boards = 3\nhide_history = 1"},
        {"features", "clocks time_control\nhide_clocks = 1"},
    };
    Sample sample, bare;
    Board board;
    rig_samples(&sample, 1, 1);
    sample_to_board(&sample, &board);
    sample_from_board(&bare, &board);
    const EncodeOptions plain = {0}, augmented = {.augment = true};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const Encoding e = open_encoder(inputs[i][0], inputs[i][1]);
        assert_true(model_info(e.model)->uses_context);
        assert_memory_equal(encode(e, &sample, augmented, 0), encode(e, &bare, plain, 1),
                            row_bytes(e));
        assert_memory_not_equal(encode(e, &sample, plain, 0), encode(e, &bare, plain, 1),
                                row_bytes(e));
        close_encoder(e);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planes_are_from_the_movers_side),
        cmocka_unit_test(reference_models_see_the_board_from_white),
        cmocka_unit_test(ratings_fall_between_knots),
        cmocka_unit_test(mirrors_only_without_castling),
        cmocka_unit_test(hides_history_by_the_key_alone),
        cmocka_unit_test(hidden_boards_and_clocks_are_those_of_a_bare_fen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
