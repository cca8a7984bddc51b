#include "chess/fen.h"
#include "engine/fhe/ranges.h"
#include "engine/fhe/trial.h"
#include "tests/engine/fhe/support/random_net.h"
#include "tests/support/test.h"

#define BOARD "[encoder]\nplanes = colors castling\n[net]\n"
#define SQUARES_HEAD "[head policy]\ntype = squares\ninput = out\n"
#define VALUE_HEAD "[head value]\ntype = value\ninput = out\n"

static Error err;

typedef struct {
    Net *net;
    FheDescription *description;
} Compiled;

static Status compile(const char *text, const char *set, Compiled *c) {
    CkksParameters parameters;
    *c = (Compiled){0};
    ASSERT_OK(ckks_parameters_parse(set, &parameters, &err), err);
    ASSERT_OK(random_net_create(text, 1, &c->net, &err), err);
    TRY(fhe_describe_net(c->net, &parameters, &c->description, &err));
    return fhe_check_ranges(c->description, c->net, NULL, &err);
}

static void release(Compiled *c) {
    fhe_description_free(c->description);
    net_free(c->net);
}

static Sample sample_of(const char *fen) {
    Board board;
    Sample sample;
    ASSERT_OK(fen_parse(fen, &board, &err), err);
    sample_from_board(&sample, &board);
    return sample;
}

static void encrypted_nets_predict_as_clear_ones_do(void **state) {
    (void)state;
    static const struct {
        const char *why, *set, *text;
        int levels;
    } cases[] = {
        {"wider then narrower, with a bias for each square and a norm that cannot fold",
         "8192:44+3x33+46",
         BOARD "a = conv(planes, channels=12)\np = parameter(shape=8x8x12)\nb = add(a, p)\n"
               "n = batchnorm()\nc = polynomial()\nout = conv(channels=2)\n" SQUARES_HEAD,
         3},
        {"a skip from a higher level, and a layer straight after a layer", "S13",
         "[encoder]\nview = white\nsigned_planes = pieces\n[net]\n"
         "a = linear(signed_planes, channels=3)\nb = conv(channels=3)\nn = batchnorm()\n"
         "c = square()\nd = add(c, a)\nout = linear(channels=2)\n" SQUARES_HEAD,
         4},
        {"a 5x5 kernel, and two heads that the client finishes", "4096:38+1x28+40",
         BOARD
         "all = conv(planes, channels=11, kernel=5)\nmoves = slice(count=8)\n"
         "rest = slice(all, start=8, count=3)\nwdl = mean()\n"
         "[head policy]\ntype = from_to\ninput = moves\n[head value]\ntype = wdl\ninput = wdl\n",
         1},
        {"successors, whose input takes several ciphertexts", "8192:44+3x33+46",
         "[encoder]\nplanes = colors ones\n[net]\nflat = flatten(planes)\na = linear(channels=4)\n"
         "b = polynomial()\nout = linear(channels=1)\n" VALUE_HEAD,
         3},
    };
    const Sample position = sample_of("r3k2r/1P3ppp/2n5/3pP3/8/5N2/P4PPP/R3K2R b KQkq - 0 1");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Compiled c;
        FheTrial *trial = NULL;
        TrialResult result = {0};
        ASSERT_OK(compile(cases[i].text, cases[i].set, &c), err);
        ASSERT_OK(fhe_trial_create(c.description, c.net, 1 + i % 2, &trial, &err), err);
        ASSERT_OK(fhe_trial_run(trial, &position, &result, &err), err);
        if (fhe_input_level(c.description) != cases[i].levels || !(result.worst_error < 1e-3))
            fail_msg("%s: %d levels, error %g", cases[i].why, fhe_input_level(c.description),
                     result.worst_error);
        fhe_trial_free(trial);
        release(&c);
    }
}

static void nets_that_cannot_run_are_refused_by_node(void **state) {
    (void)state;
    static const struct {
        const char *text, *want;
    } cases[] = {
        {BOARD "a = conv(planes, channels=4)\nbend = relu()\nout = conv(channels=2)\n" SQUARES_HEAD,
         "node 'bend' cannot run encrypted: relu is not a polynomial"},
        {BOARD
         "a = conv(planes, channels=4)\nn = layernorm()\nout = conv(channels=2)\n" SQUARES_HEAD,
         "node 'n' cannot run encrypted: layernorm has no encrypted form"},
        {BOARD "a = conv(planes, channels=4)\nf = flatten()\nout = linear(channels=1)\n" VALUE_HEAD,
         "node 'f' cannot run encrypted: boards and vectors"},
        {BOARD
         "big = conv(planes, channels=65)\nb = square()\nout = conv(channels=2)\n" SQUARES_HEAD,
         "it has 65 channels, and a ciphertext holds 64"},
        {BOARD "a = conv(planes, channels=4)\nb = square()\nc = square()\nd = square()\n"
               "out = conv(channels=2)\n" SQUARES_HEAD,
         "node 'd' does not fit the parameters S13: the net needs 7 levels, and there are 5"},
        {BOARD "early = conv(planes, channels=3)\nb = square()\nout = conv(channels=2)\n"
               "wdl = mean(early)\n" SQUARES_HEAD "[head value]\ntype = wdl\ninput = wdl\n",
         "node 'early' cannot run encrypted: the heads must read slices of one last layer"},
        {BOARD "a = conv(planes, channels=4, deviation=100)\nb = square()\nout = "
               "conv(channels=2)\n" SQUARES_HEAD,
         "node 'out' could overflow"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Compiled c;
        ASSERT_ERROR(compile(cases[i].text, "S13", &c), err, cases[i].want);
        release(&c);
    }
}

/* What the client makes of a reply whose slots are `size` at one square and zero elsewhere, with
 * `shift` added to all. The limit of S13 is 1024. */
static Status decrypt_made_up(const FheClient *client, double size, double shift) {
    static double slots[4096];
    static FheQuestion question;
    static Prediction prediction;
    const FheDescription *description = client->description;
    const Sample position = sample_of("4k3/8/8/8/8/8/4P3/4K3 w - -");
    for (size_t i = 0; i < COUNT_OF(slots); i++) slots[i] = shift + (i % CELLS == 12 ? size : 0);
    Ciphertext result;
    uint8_t seed[CKKS_SEED_BYTES];
    Buffer reply = {0};
    const Envelope envelope = envelope_for(description, FHE_REPLY, client->key_id);
    ASSERT_OK(question_from_sample(description, &position, &question, &err), err);
    ASSERT_OK(ciphertext_create(description->context, 0, &result, &err), err);
    ASSERT_OK(ckks_encrypt_secret(description->context, client->secret, slots, seed, &result, &err),
              err);
    envelope_begin(&reply);
    ckks_pack_ciphertext(description->context, &result, NULL, &reply);
    ASSERT_OK(envelope_end(&envelope, &reply, &err), err);
    const Status status =
        fhe_client_decrypt(client, &question, reply.data, reply.size, &prediction, &err);
    buffer_free(&reply);
    ciphertext_free(&result);
    return status;
}

static void a_reply_that_overflowed_gives_no_move(void **state) {
    (void)state;
    Compiled c;
    FheClient client;
    ASSERT_OK(compile(BOARD "out = linear(planes, channels=2)\n" SQUARES_HEAD, "S13", &c), err);
    ASSERT_OK(fhe_client_generate(c.description, &client, &err), err);
    ASSERT_OK(decrypt_made_up(&client, 2000, 50), err);
    ASSERT_ERROR(decrypt_made_up(&client, 1e6, 0), err, "values overflowed");
    ASSERT_ERROR(decrypt_made_up(&client, 0, 1500), err, "values overflowed");
    fhe_client_free(&client);
    release(&c);
}

static void a_mate_is_among_the_64_successors_of_218(void **state) {
    (void)state;
    static FheQuestion question;
    static Prediction level[CELLS];
    Compiled c;
    ASSERT_OK(
        compile(
            "[encoder]\nfeatures = turn\n[net]\nout = linear(features, channels=1)\n" VALUE_HEAD,
            "S13", &c),
        err);
    const Sample crowded = sample_of("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1");
    ASSERT_OK(question_from_sample(c.description, &crowded, &question, &err), err);
    assert_int_equal(question.board_count, CELLS);
    Board board;
    sample_to_board(&crowded, &board);
    board_make(&board, question_answer(c.description, &question, level, 0, NULL).move);
    assert_int_equal(board_ending(&board), GAME_CHECKMATE);
    release(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encrypted_nets_predict_as_clear_ones_do),
        cmocka_unit_test(nets_that_cannot_run_are_refused_by_node),
        cmocka_unit_test(a_reply_that_overflowed_gives_no_move),
        cmocka_unit_test(a_mate_is_among_the_64_successors_of_218),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
