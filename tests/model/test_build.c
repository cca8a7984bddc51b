#include <stdlib.h>

#include "tests/model/support/rig.h"
#include "tests/support/test.h"

/* The nodes start at line 4. */
static Status build(const char *nodes, const char *override, Model **model, Error *err) {
    char text[1024];
    snprintf(text, sizeof text,
             "[encoder]\nplanes = pieces\n[net]\n%s\n[head policy]\ntype = from_to\ninput = out\n",
             nodes);
    Config *config = NULL;
    TRY(config_parse(text, "a.ini", &override, override != NULL, &config, err));
    const Status status = model_create(config, (ModelOptions){.losses = true}, model, err);
    config_free(config);
    return status;
}

static void refuses_a_bad_net_at_its_line(void **state) {
    (void)state;
    static const struct {
        const char *nodes, *override, *place, *cause;
    } cases[] = {
        {"a = add(planes, out)\nout = relu(a)", NULL, "a.ini:4:", "a cycle: 'a' uses 'out'"},
        {"a = relu(out)\nb = relu()\nout = relu()", NULL, "a.ini:4:", "a cycle"},
        {"out = relu(out)", NULL, "a.ini:4:", "a cycle"},
        {"out = b()\n[block b]\nx = c()\n[block c]\ny = b()", NULL,
         "a.ini:8:", "[block b] uses itself"},
        {"out = relu(a)\na = relu(planes)", NULL, "a.ini:4:", "comes later, at a.ini:5"},
        {"out = relu(plains)", NULL, "a.ini:4:", "no such node or input"},
        {"a = relu()\nout = convolve(channels=8)", NULL, "a.ini:5:", "unknown op 'convolve'"},
        {"a = conv(channels=8)\nout = add(a, planes)", NULL, "a.ini:5:", "8x8x8"},
        {"out = reshape(shape=8x8x13)", NULL, "a.ini:4:", "8x8x13"},
        {"out = reshape(shape=8x)", NULL, "a.ini:4:", "shape is '8x'"},
        {"out = attention(heads=5)", NULL, "a.ini:4:", "heads"},
        {"out = slice(start=8, count=6)", NULL, "a.ini:4:", "'out'"},
        {"out = embedding(channels=8)", NULL, "a.ini:4:", "takes the encoder's tokens"},
        {"out = add(planes)", NULL, "a.ini:4:", "add takes 2 inputs, not 1"},
        {"out = conv()", NULL, "a.ini:4:", "'channels' is missing"},
        {"out = conv(chanels=8)", NULL, "a.ini:4:", "did you mean 'channels'"},
        {"out = conv(channels=8, kernel=99)", NULL, "a.ini:4:", "from 1 to 15"},
        {"out = conv(channels=8 kernel=3)", NULL, "a.ini:4:", "commas between"},
        {"out = conv(channels=8, channels=8)", NULL, "a.ini:4:", "given twice"},
        {"out = relu(size=3)", NULL, "a.ini:4:", "relu takes none"},
        {"out = relu(conv(channels=8))", NULL, "a.ini:4:", "calls do not nest"},
        {"out = relu", NULL, "a.ini:4:", "expected 'out = op("},
        {"planes = relu()", NULL, "a.ini:4:", "already names an input"},
        {"spare = relu()\nout = relu(planes)", NULL, "a.ini:4:", "nothing uses 'spare'"},
        {"out = b(repaet=2)\n[block b]\nx = relu()", NULL, "a.ini:4:", "uses $repaet"},
        {"out = b()\n[block b]\nx = conv(channels=$n)", NULL, "a.ini:6:", "$n is not defined"},
        {"out = b()\n[block b]", NULL, "a.ini:5:", "has no nodes"},
        {"out = b(repeat=256)\n[block b]\nx = c(repeat=256)\n[block c]\ny = relu()", NULL,
         "a.ini:8:", "at most 4096 nodes"},
        {"a = linear(channels=1048576)\nout = conv(channels=1048576, kernel=15)", NULL,
         "a.ini:", "node"},
        {"out = conv(channels=7)", NULL, "a.ini:7:", "but 'out' is 8x8x7"},
        {"other = relu()", NULL, "a.ini:7:", "[net] has no node 'out'"},
        {"out = relu()\n[head b]\ntype = from_to\ninput = out\ntarget = reply played", NULL,
         "a.ini:8:", "a head of its own"},
        {"out = relu()", "head.policy.training_only=yes", "a.ini", "a head to play with"},
        {"out = relu()", "head.policy.type=flat", "--set head.policy.type:", "it takes from_to,"},
        {"out = relu()", "head.policy.eval_share=1",
         "--set head.policy.eval_share:", "unknown key"},
        {"out = relu()", "encoder.planes=pieces kings",
         "--set encoder.planes:", "cannot be 'kings'"},
        {"out = relu()", "encoder.planes=ones, ones",
         "--set encoder.planes:", "lists 'ones' twice"},
        {"out = relu()", "encoder.features=turn", "--set encoder.features:", "nothing uses"},
        {"out = relu()", "encoder.mirror=2", "--set encoder.mirror:", "from 0 to 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Model *model = NULL;
        Error err = {""};
        if (build(cases[i].nodes, cases[i].override, &model, &err) == OK ||
            strncmp(err.message, cases[i].place, strlen(cases[i].place)) != 0 ||
            !strstr(err.message, cases[i].cause))
            fail_msg("%s: '%s'", cases[i].nodes, err.message);
    }
}

static void refuses_a_net_that_outgrows_the_machine(void **state) {
    (void)state;
    Model *model = NULL;
    Backend *backend = NULL;
    Error err;
    ASSERT_OK(
        build(
            "a = relu()\nwide = linear(channels=500)\nout = b(repeat=256)\n"
            "[block b]\nx = linear(channels=400)\ny = gelu()\nz = linear(channels=400)\nw = gelu()",
            NULL, &model, &err),
        err);
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cpu"}, &backend, &err), err);
    const NetworkOptions options = {.mode = NETWORK_TRAIN, .max_batch = MODEL_MAX_BATCH};
    assert_int_equal(model_check_memory(model, backend, &options, 0, NULL, &err), ERR_MEMORY);
    assert_non_null(strstr(err.message, "a.ini:5: the net needs"));
    backend_close(backend);
    model_free(model);
}

static void names_the_nodes_of_blocks(void **state) {
    (void)state;
    Model *model = NULL;
    Error err;
    ASSERT_OK(build("out = pair(width=6, repeat=2)\n"
                    "[block pair]\nfirst = unit(width=2*$width)\nsecond = unit()\n"
                    "[block unit]\ndense = linear(input,\n   channels=$width, bias=no)",
                    NULL, &model, &err),
              err);
    const Graph *graph = model_graph(model);
    assert_int_equal(graph_node(graph, graph_find_node(graph, "out.1.first.dense"))->shape.c, 12);
    assert_int_equal(model_head_input(model, 0), graph_find_node(graph, "out.1.second.dense"));
    assert_int_equal(model_info(model)->parameters, 12 * 12 + 3 * 12 * 6);
    assert_int_equal(model_info(model)->flops_per_position, 2 * 64 * model_info(model)->parameters);
    char *table = NULL;
    ASSERT_OK(model_summary(model, &table, &err), err);
    assert_non_null(strstr(table, "out.0.second.dense  linear         8x8x6"));
    free(table);
    model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_a_bad_net_at_its_line),
        cmocka_unit_test(refuses_a_net_that_outgrows_the_machine),
        cmocka_unit_test(names_the_nodes_of_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
