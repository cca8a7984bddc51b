#include <stdlib.h>

#include "tests/nn/support/builder.h"
#include "tests/nn/support/fixture.h"

enum { BITS = 1, BOARD, NARROW, FLOATS, INDICES, DENSE };

static Graph *starting_graph(void) {
    Graph *graph = new_graph();
    add_node(graph, (NodeSpec){OP_INPUT, "bits", .type = TYPE_U64, .shape = {1, 1, 12}});
    add_node(graph, (NodeSpec){OP_PLANES, "board", {BITS}});
    add_node(graph, (NodeSpec){OP_SLICE, "narrow", {BOARD}, .length = 5});
    add_node(graph, (NodeSpec){OP_INPUT, "floats", .shape = {1, 1, 3}});
    add_node(graph, (NodeSpec){OP_INPUT, "indices", .type = TYPE_I16, .shape = {9, 1, 2}});
    add_node(graph, (NodeSpec){OP_LINEAR, "dense", {BOARD}, .channels = 4});
    return graph;
}

static void bad_nodes_are_refused_and_change_nothing(void **state) {
    (void)state;
    static const struct {
        NodeSpec spec;
        const char *message;
    } cases[] = {
        {{OP_ADD, "x", {BOARD, NARROW}}, "node 'x': cannot add 8x8x12 and 8x8x5"},
        {{OP_ADD, "x", {BOARD}}, "lacks its input 2"},
        {{OP_ADD, "x", {BOARD, DENSE + 1}}, "not an earlier node"},
        {{OP_BATCHNORM, "x", {BOARD, BOARD}}, "too many inputs"},
        {{OP_BATCHNORM, "board", {BOARD}}, "already taken"},
        {{OP_BATCHNORM, "", {BOARD}}, "1 to 95 characters"},
        {{OP_BATCHNORM, "x", {BOARD}, .epsilon = NAN}, "epsilon"},
        {{OP_LINEAR, "x", {FLOATS}, .channels = 2}, "'floats' is an input of floats"},
        {{OP_LINEAR, "x", {BOARD}}, "channels is 0"},
        {{OP_CONV, "x", {BOARD}, .channels = 2, .kernel = 9}, "does not fit 8x8x12"},
        {{OP_CONV, "x", {BOARD}, .channels = 2, .kernel = 3, .padding = 3}, "padding is 3"},
        {{OP_CONV, "x", {BOARD}, .channels = 2, .kernel = 3, .stride = -1}, "stride is -1"},
        {{OP_CONV, "x", {BOARD}, .channels = 1 << 20, .kernel = 15, .padding = 4}, "the limit is"},
        {{OP_RESHAPE, "x", {BOARD}, .shape = {1, 1, 767}}, "(768 elements)"},
        {{OP_RESHAPE, "x", {BOARD}, .shape = {-8, -8, 12}}, "not possible"},
        {{OP_PARAMETER, "x", .shape = {1 << 20, 1 << 20, 1 << 20}}, "not possible"},
        {{OP_SLICE, "x", {BOARD}, .start = 10, .length = 3}, "length is 3"},
        {{OP_CONCAT, "x", {BOARD, NARROW}, .axis = AXIS_POSITIONS}, "cannot join"},
        {{OP_ATTENTION, "x", {BOARD}, .heads = 3}, "for 3 heads"},
        {{OP_ATTENTION, "x", {BOARD, NARROW}, .heads = 2}, "needs 2x64x64 elements"},
        {{OP_DROPOUT, "x", {BOARD}, .rate = 1}, "below 1"},
        {{OP_SCORES, "x", {BOARD, INDICES}, .pair_width = 7}, "from 0 to 6"},
        {{OP_SQUARED_ERROR, "x", {BOARD, FLOATS}}, "its target 'floats' has 3"},
    };
    Graph *graph = starting_graph();
    const size_t weights = graph_weight_count(graph);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error err;
        NodeId id;
        ASSERT_ERROR(graph_add(graph, &cases[i].spec, &id, &err), err, cases[i].message);
        assert_int_equal(graph_node_count(graph), DENSE);
        assert_int_equal(graph_weight_count(graph), weights);
    }
    graph_free(graph);
}

static void counts_parameters_and_flops(void **state) {
    (void)state;
    Graph *graph = starting_graph();
    NodeId x = add_node(graph, (NodeSpec){OP_CONV,
                                          "conv",
                                          {BOARD},
                                          .channels = 6,
                                          .kernel = 3,
                                          .stride = 2,
                                          .padding = 1,
                                          .bias = true});
    assert_true(shape_equal(graph_node(graph, x)->shape, (Shape){4, 4, 6}));
    x = add_node(graph, (NodeSpec){OP_BATCHNORM, "norm", {x}});
    add_node(graph, (NodeSpec){OP_ATTENTION, "attend", {x}, .heads = 2, .bias = true});
    assert_int_equal(graph_trainable_count(graph), 48 + (648 + 6) + 12 + 512);
    assert_int_equal(graph_flops(graph), 2 * (64 * 48 + 16 * 648 + 2 * 16 * 16 * 2));
    graph_freeze(graph, DENSE);
    assert_int_equal(graph_trainable_count(graph), (648 + 6) + 12 + 512);
    assert_true(graph_param(graph, graph_find_param(graph, "conv.weight"))->decayed);
    assert_false(graph_param(graph, graph_find_param(graph, "norm.weight"))->decayed);
    graph_free(graph);
}

static void folds_only_norms_that_alone_read_a_matmul(void **state) {
    (void)state;
    Error err;
    Graph *graph = starting_graph(), *folded;
    const NodeId alone = add_node(graph, (NodeSpec){OP_BATCHNORM, "alone", {DENSE}});
    const NodeId forked = add_node(graph, (NodeSpec){OP_LINEAR, "forked", {alone}, .channels = 4});
    const NodeId norm = add_node(graph, (NodeSpec){OP_BATCHNORM, "norm", {forked}});
    add_node(graph, (NodeSpec){OP_ADD, "sum", {norm, forked}});
    ASSERT_OK(graph_fold(graph, &folded, &err), err);
    assert_int_equal(graph_node(folded, alone)->spec.op, OP_RESHAPE);
    assert_true(graph_find_param(folded, "dense.bias"));
    assert_int_equal(graph_node(folded, norm)->spec.op, OP_BATCHNORM);
    graph_free(folded);
    graph_free(graph);
}

/* The words are those of curand_Philox4x32_10 in CUDA 13. */
static void philox_is_that_of_curand(void **state) {
    (void)state;
    const Philox got = philox(0x299f31d0a4093822u, 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344);
    const uint32_t want[] = {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
    assert_memory_equal(got.word, want, sizeof want);
}

static void first_weights_have_the_stated_spread(void **state) {
    (void)state;
    Graph *graph = new_graph();
    const NodeId x = add_node(graph, (NodeSpec){OP_PARAMETER, "normal", .shape = {200, 1, 100}});
    add_node(graph, (NodeSpec){OP_LINEAR, "uniform", {x}, .channels = 200});
    const double deviations[] = {0.02, 0.1 / sqrt(3)};
    float *weights = floats_allocate(graph_weight_count(graph));
    graph_initialize(graph, 1, weights);
    for (ParamId id = 1; id <= 2; id++) {
        const Param *param = graph_param(graph, id);
        double mean = 0, square = 0;
        for (size_t i = 0; i < param->count; i++) {
            const double scaled = weights[param->offset + i] / deviations[id - 1];
            mean += scaled / (double)param->count;
            square += scaled * scaled / (double)param->count;
        }
        assert_true(fabs(mean) < 0.03 && fabs(square - 1) < 0.04);
    }
    free(weights);
    graph_free(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_nodes_are_refused_and_change_nothing),
        cmocka_unit_test(counts_parameters_and_flops),
        cmocka_unit_test(folds_only_norms_that_alone_read_a_matmul),
        cmocka_unit_test(philox_is_that_of_curand),
        cmocka_unit_test(first_weights_have_the_stated_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
