/* The integer, incremental value against the trainer's own forward pass, over random games. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "model/nnue.h"
#include "search/nnue_stack.h"
#include "tests/chess/support/positions.h"
#include "tests/model/support/rig.h"
#include "tests/support/test.h"

/* In centipawns; docs/nnue.md promises these. */
static const double WORST_ERROR = 12, MEAN_ERROR = 2;

#define DEEP_CONFIG "tests/nnue/deep.ini"

enum { GAMES_PER_START = 8, MOVE_KINDS = 4 };

static const char *const starts[] = {
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -",
    "r3k2r/pPppqpb1/bn2pnp1/3PN3/Pp2P3/2N2Q1p/2PBBP1P/R3K2R b KQkq a3",
    "r3k2r/1P4P1/8/2pP4/5p2/8/1p2P1p1/R3K2R w KQkq c6",
    /* Castling in which the king and rook trade places, and in which the king stays put. */
    "r4kr1/pppppppp/8/8/8/8/PPPPPPPP/R5KR w HAga -",
};

typedef struct {
    const Net *net;
    ValueStack *stack, *portable;
    Backend *backend;
    Predictor *predictor;
    double unit, worst, total;
    int values, compared, passes, kinds[MOVE_KINDS];
    Board line[VALUE_STACK_DEPTH + 1];
} Trial;

/* From a new stack, whose refresh cache is empty, and on the kernels between the other two. */
static int fresh_value(const Net *net, const Board *board, const Sample *sample) {
    ValueStack *stack;
    Error err;
    ASSERT_OK(nnue_stack_open(net_nnue(net), MIN(cpu_hardware_level(), CPU_AVX2), &stack, &err),
              err);
    stack->reset(stack, board, sample);
    const int value = stack->evaluate(stack);
    value_stack_close(stack);
    return value;
}

static void check_top(Trial *t, const Board *board) {
    Sample sample;
    sample_from_board(&sample, board);
    const int got = t->stack->evaluate(t->stack);
    assert_int_equal(got, t->portable->evaluate(t->portable));
    assert_int_equal(got, fresh_value(t->net, board, &sample));
    t->values++;

    Prediction prediction;
    Error err;
    ASSERT_OK(predictor_evaluate(t->predictor, &sample, 1, &prediction, &err), err);
    /* Nearer to 1, a float no longer tells the centipawns. */
    if (fabsf(prediction.value) > 0.9995f) return;
    const double error = fabs(got - t->unit * atanh((double)prediction.value));
    t->worst = MAX(t->worst, error);
    t->total += error;
    t->compared++;
}

/* Passes and the rare kinds of move come far more often than by chance. */
static Move choose_move(const Board *board, const MoveList *legal, Rng *rng) {
    if (!board_in_check(board) && rng_below(rng, 12) == 0) return MOVE_NONE;
    Move move = MOVE_NONE;
    for (int i = 0; i < 12 && move_kind(move) == MOVE_NORMAL; i++)
        move = legal->moves[rng_below(rng, (uint64_t)legal->count)];
    return move;
}

static void push_move(Trial *t, int top, Move move) {
    Board *after = &t->line[top + 1];
    *after = t->line[top];
    if (move == MOVE_NONE) {
        board_make_null_move(after);
        t->passes++;
    } else {
        board_make(after, move);
        t->kinds[move_kind(move)]++;
    }
    t->stack->push(t->stack, move, after);
    t->portable->push(t->portable, move, after);
}

/* Takes moves back and skips values as a search does, so that stale sums would show. */
static void play_game(Trial *t, const char *fen, Rng *rng) {
    Sample sample;
    t->line[0] = test_board(fen);
    sample_from_board(&sample, &t->line[0]);
    t->stack->reset(t->stack, &t->line[0], &sample);
    t->portable->reset(t->portable, &t->line[0], &sample);
    for (int top = 0, step = 0; top < VALUE_STACK_DEPTH && step < 400; step++) {
        MoveList legal;
        movegen_legal(&t->line[top], &legal);
        if (legal.count == 0 || (top > 0 && rng_below(rng, 4) == 0)) {
            t->stack->pop(t->stack);
            t->portable->pop(t->portable);
            top--;
        } else {
            push_move(t, top, choose_move(&t->line[top], &legal, rng));
            top++;
        }
        if (rng_below(rng, 2)) check_top(t, &t->line[top]);
    }
}

static Net *quantised_export(const Net *floats) {
    const Path file = test_path("nnue.safetensors");
    const char *path = file.text;
    Net *net;
    Error err;
    ASSERT_OK(net_write(floats, path, &err), err);
    ASSERT_OK(net_read(path, &net, &err), err);
    struct stat before, after;
    assert_int_equal(stat(path, &before), 0);
    assert_true(nnue_quantise(net));
    ASSERT_OK(net_write(net, path, &err), err);
    net_free(net);
    assert_int_equal(stat(path, &after), 0);
    if (!config_section(net_config(floats), "quantise"))
        assert_true(after.st_size < before.st_size * 6 / 10);
    ASSERT_OK(net_read(path, &net, &err), err);
    return net;
}

/* The exported integers against the floats, which must also round to the same. Frees the net. */
static void check_net(Net *net) {
    Net *exported = quantised_export(net);
    Trial t = {net, .unit = (double)model_centipawn_unit(net_model(net))};
    Error err;
    ASSERT_OK(value_stack_open(exported, NULL, "cpu", &t.stack, &err), err);
    ASSERT_OK(nnue_stack_open(net_nnue(net), CPU_PORTABLE, &t.portable, &err), err);
    assert_true(t.stack->is_incremental);
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cpu", .threads = 1}, &t.backend, &err),
              err);
    ASSERT_OK(predictor_create(net, t.backend, 1, &t.predictor, &err), err);

    Rng rng = rng_seeded(1, 0);
    for (size_t i = 0; i < GAMES_PER_START * COUNT_OF(starts); i++)
        play_game(&t, starts[i % COUNT_OF(starts)], &rng);
    print_message("%d of %d values compared: mean error %.2f cp, worst %.2f\n", t.compared,
                  t.values, t.total / t.compared, t.worst);
    for (int kind = 0; kind < MOVE_KINDS; kind++) assert_true(t.kinds[kind] >= 5);
    assert_true(t.passes >= 5 && t.compared > t.values * 3 / 4);
    assert_true(t.worst <= WORST_ERROR && t.total / t.compared <= MEAN_ERROR);

    predictor_free(t.predictor);
    backend_close(t.backend);
    value_stack_close(t.stack);
    value_stack_close(t.portable);
    net_free(exported);
    net_free(net);
}

static Net *untrained_net(const char *override) {
    Rig rig = rig_open(rig_config("configs/nnue.ini", (const char *[]){override, NULL}), "cpu", 1);
    Net *net = rig_net(&rig);
    rig_close(&rig);
    return net;
}

/* Every weight is random, since a factorised net's buckets start out alike. */
static Net *random_net(const char *name, const char *const *overrides) {
    Config *config = rig_config(name, overrides);
    Model *model;
    Error err;
    ASSERT_OK(model_create(config, (ModelOptions){0}, &model, &err), err);
    const Graph *graph = model_graph(model);
    float *flat = calloc(graph_weight_count(graph), sizeof(float));
    assert_non_null(flat);
    Rng rng = rng_seeded(7, 0);
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        const bool is_table = graph_node(graph, param->node)->spec.op == OP_EMBEDDING;
        const double deviation = is_table || param->rank == 1 ? 0.1 : 1.2 / sqrt(param->dims[1]);
        for (size_t i = 0; i < param->count; i++)
            flat[param->offset + i] = (float)(deviation * rng_normal(&rng));
    }
    Weights weights = {0};
    Net *net;
    ASSERT_OK(weights_from_flat(graph, flat, &weights, &err), err);
    ASSERT_OK(net_create(config, &weights, &net, &err), err);
    weights_free(&weights);
    free(flat);
    model_free(model);
    config_free(config);
    return net;
}

static void the_shipped_net_matches_the_trainer(void **state) {
    (void)state;
    Net *net;
    Error err;
    ASSERT_OK(net_read("data/nets/nnue.safetensors", &net, &err), err);
    check_net(net);
}

static void other_widths_and_missing_biases_match_too(void **state) {
    (void)state;
    check_net(untrained_net("define.width=72"));
    check_net(untrained_net("net.sums=embedding(sparse, channels=8, deviation=0.2)"));
    check_net(untrained_net("net.evaluation=linear(channels=1, bias=no)"));
}

static void buckets_and_hidden_layers_match_too(void **state) {
    (void)state;
    static const struct {
        const char *config, *overrides[4];
    } nets[] = {
        {"configs/nnue-buckets.ini", {"define.width=72"}},
        {"configs/nnue-buckets.ini",
         {"define.width=32", "net.active=crelu()", "encoder.output_buckets=5"}},
        {DEEP_CONFIG, {NULL}},
        {DEEP_CONFIG, {"net.active=crelu()", "net.hidden_active=screlu()", "define.hidden=70"}},
        {DEEP_CONFIG, {"quantise.qa=1000", "quantise.qb=1500", "quantise.scale=300"}},
    };
    for (size_t i = 0; i < COUNT_OF(nets); i++)
        check_net(random_net(nets[i].config, nets[i].overrides));
}

/* No factor is stored, so training takes one back out, which must leave the net as it was. */
static void an_export_unfolds_into_the_same_net(void **state) {
    (void)state;
    Net *net = random_net(DEEP_CONFIG, NULL), *again;
    const Path path = test_path("folded.safetensors");
    Weights weights;
    Error err;
    ASSERT_OK(net_write(net, path.text, &err), err);
    ASSERT_OK(net_read_training_weights(path.text, &weights, &err), err);
    assert_int_equal(graph_find_param(net_graph(net), "accumulator.factor"), 0);
    assert_non_null(weights_find(&weights, "accumulator.factor"));
    ASSERT_OK(net_create(net_config(net), &weights, &again, &err), err);
    for (size_t i = 0; i < graph_weight_count(net_graph(net)); i++)
        assert_float_equal(net_weights(net)[i], net_weights(again)[i], 1e-6);
    weights_free(&weights);
    net_free(again);
    net_free(net);
}

static void nets_that_integers_cannot_hold_say_why(void **state) {
    (void)state;
    static const struct {
        const char *change, *reason;
    } cases[] = {
        {"net.active=relu()", "'active' is relu(), where an NNUE has crelu() or screlu()"},
        {"net.sums=embedding(sparse, channels=8, deviation=50)", "the weights of 'sums' are"},
        {"quantise.qa=16384", "too large for 16-bit integers at a factor of 16384"},
        {"encoder.view=white", "the mover's view"},
        {"head.value.side=white", "the mover's view"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Net *net = untrained_net(cases[i].change);
        ValueStack *stack;
        Error err;
        ASSERT_OK(value_stack_open(net, NULL, "cpu", &stack, &err), err);
        const char *warning = net_nnue_warning(net) ? net_nnue_warning(net) : "no warning";
        if (stack->is_incremental || !strstr(warning, cases[i].reason))
            fail_msg("%s: %s", cases[i].change, warning);
        value_stack_close(stack);
        net_free(net);
    }
}

static void only_quiet_positions_are_learned(void **state) {
    (void)state;
    static const struct {
        const char *fen, *played, *best;
        bool is_learned;
    } cases[] = {
        {"4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d2", NULL, true},
        {"4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d5", NULL, false},
        {"4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d2", "d1d5", false},
        {"4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d5", "d1d2", true},
        {"4k3/8/8/3pP3/8/8/8/4K3 w - d6", "e5d6", NULL, false},
        {"4k3/P7/8/8/8/8/8/4K3 w - -", "a7a8q", NULL, false},
        {"4k3/8/8/8/8/8/8/r3K3 w - -", "e1e2", NULL, false},
        {"4k3/8/8/b7/8/8/8/4K3 w - -", "e1e2", NULL, false},
        {"4k3/3P4/8/8/8/8/8/4K3 b - -", "e8e7", NULL, false},
        {"4k3/8/5N2/8/8/8/8/4K3 b - -", "e8e7", NULL, false},
        {"4k3/8/8/8/8/8/8/4K2R w K -", "e1g1", NULL, true},
    };
    Model *model = rig_model(rig_config("configs/nnue.ini", NULL), true);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sample sample = rig_sample(cases[i].fen);
        sample.eval = 100;
        sample.move = rig_move(&sample, cases[i].played);
        sample.best = cases[i].best ? rig_move(&sample, cases[i].best) : MOVE_NONE;
        if (model_accepts(model, &sample) != cases[i].is_learned) fail_msg("case %zu", i);
    }
    model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shipped_net_matches_the_trainer),
        cmocka_unit_test(other_widths_and_missing_biases_match_too),
        cmocka_unit_test(buckets_and_hidden_layers_match_too),
        cmocka_unit_test(an_export_unfolds_into_the_same_net),
        cmocka_unit_test(nets_that_integers_cannot_hold_say_why),
        cmocka_unit_test(only_quiet_positions_are_learned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
