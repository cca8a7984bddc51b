#include <math.h>
#include <stdlib.h>

#include "chess/types.h"
#include "tests/nn/support/builder.h"
#include "train/step/pair_prior.h"

enum { HEADS = 9 };

static Graph *attention_over(int tokens) {
    Graph *graph = new_graph();
    const NodeId qkv =
        add_node(graph, (NodeSpec){OP_PARAMETER, "qkv", .shape = {tokens, 1, 3 * HEADS}});
    add_node(graph, (NodeSpec){OP_ATTENTION, "attend", {qkv}, .heads = HEADS, .bias = true});
    return graph;
}

static int square_named(const char *name) { return (name[1] - '1') * 8 + name[0] - 'a'; }

static void heads_watch_the_squares_that_pieces_reach(void **state) {
    (void)state;
    static const struct {
        int head;
        const char *from, *to;
        float want;
    } cases[] = {
        {0, "a1", "b1", 6},    {0, "a1", "a8", 3},    {0, "a1", "b2", 0}, {0, "a1", "a1", 0},
        {1, "c1", "f4", 5},    {2, "g1", "f3", 5.5f}, {2, "h1", "a3", 0}, {3, "e4", "d3", 6},
        {4, "e2", "e4", 5.5f}, {4, "e2", "d2", 0},    {5, "e4", "d5", 6}, {5, "e4", "d3", 0},
        {6, "e4", "d3", 6},    {7, "e4", "e5", 0},    {8, "a1", "b1", 6},
    };
    Graph *graph = attention_over(SQUARE_COUNT);
    float *weights = calloc(graph_weight_count(graph), sizeof(float));
    assert_int_equal(pair_prior_fill(graph, 6, weights), 1);
    const float *bias =
        weights + graph_param(graph, graph_find_param(graph, "attend.pair_bias"))->offset;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int row = cases[i].head * SQUARE_COUNT + square_named(cases[i].from);
        const float got = bias[row * SQUARE_COUNT + square_named(cases[i].to)];
        if (fabsf(got - cases[i].want) > 1e-5f)
            fail_msg("head %d, %s to %s: %g", cases[i].head, cases[i].from, cases[i].to, got);
    }
    free(weights);
    graph_free(graph);
}

static void other_tokens_than_squares_get_no_prior(void **state) {
    (void)state;
    Graph *graph = attention_over(SQUARE_COUNT + 1);
    assert_int_equal(pair_prior_fill(graph, 6, NULL), 0);
    graph_free(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heads_watch_the_squares_that_pieces_reach),
        cmocka_unit_test(other_tokens_than_squares_get_no_prior),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
