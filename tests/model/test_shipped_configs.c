#include <glob.h>
#include <stdlib.h>

#include "tests/model/support/narrowed.h"
#include "tests/model/support/rig.h"
#include "tests/support/test.h"

static int64_t parameters_under(const Graph *graph, const char *prefix) {
    int64_t count = 0;
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        if (!param->statistic && strncmp(param->name, prefix, strlen(prefix)) == 0)
            count += (int64_t)param->count;
    }
    return count;
}

static void reference_models_have_their_published_sizes(void **state) {
    (void)state;
    static const struct {
        const char *path, *prefix;
        int64_t parameters;
    } cases[] = {
        {"configs/from-to-cnn.ini", "from.", 2836131},
        {"configs/from-to-cnn.ini", "to.", 2836131},
        {"configs/transformer-12x512.ini", "encoder.", 37828608},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Model *model = rig_model(rig_config(cases[i].path, NULL), false);
        assert_int_equal(parameters_under(model_graph(model), cases[i].prefix),
                         cases[i].parameters);
        model_free(model);
    }
}

static void the_gambit_resnet_is_torchvisions(void **state) {
    (void)state;
    Model *model = rig_model(rig_config("configs/gambit-resnet18.ini", NULL), false);
    const Graph *graph = model_graph(model);
    assert_int_equal(parameters_under(graph, "") - parameters_under(graph, "pixels.") -
                         parameters_under(graph, "coordinates."),
                     11689512);
    static const char *const names[] = {"conv1.weight", "bn1.running_var", "layer1.1.conv2.weight",
                                        "layer3.0.downsample.1.bias", "fc.bias"};
    for (size_t i = 0; i < COUNT_OF(names); i++) assert_true(graph_find_param(graph, names[i]));
    assert_int_equal(graph_node(graph, graph_find_node(graph, "features"))->shape.c, 833);
    model_free(model);
}

static void the_large_transformers_recipe_fits_8_gb_even_in_fp32(void **state) {
    (void)state;
    Model *model = rig_model(rig_config("configs/transformer-12x512.ini", NULL), true);
    Error err;
    ConfigReader recipe = config_reader(model_config(model), "train", &err);
    /* The trainer splits a batch into as many passes as it must. Eight are enough. */
    const int64_t rows = config_int(&recipe, "batch", 0, 1, 9999) / 8;
    Backend *backend = NULL;
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cpu"}, &backend, &err), err);
    const NetworkOptions options = {.mode = NETWORK_TRAIN, .max_batch = (int)rows};
    size_t bytes = 0;
    ASSERT_OK(network_estimate(backend, model_graph(model), &options, &bytes, &err), err);
    bytes += optimizer_estimate(model_graph(model), &(OptimizerConfig){OPTIMIZER_ADAMW});
    print_message("%.2f GiB\n", (double)bytes / GIB);
    assert_true(bytes < 6 * GIB); /* CUDA and the display take some of the rest. */
    backend_close(backend);
    model_free(model);
}

static bool is_narrowed(const char *name) {
    bool found = false;
    Config *config;
    for (int i = 0; !found && (config = narrowed_config(i)); i++) {
        found = strcmp(config_name(config), name) == 0;
        config_free(config);
    }
    return found;
}

static void every_config_builds_and_is_tested(void **state) {
    (void)state;
    glob_t found;
    assert_int_equal(glob("configs/*.ini", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Model *model = rig_model(rig_config(found.gl_pathv[i], NULL), true);
        const char *name = config_name(model_config(model));
        if (!strstr(found.gl_pathv[i], name) || !is_narrowed(name))
            fail_msg("%s needs its file's name, and a line in " NARROWED_LIST, found.gl_pathv[i]);
        model_free(model);
    }
    globfree(&found);
}

static void the_tuned_back_end_agrees_with_the_portable_one(void **state) {
    (void)state;
    narrowed_check_parity("cpu", 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reference_models_have_their_published_sizes),
        cmocka_unit_test(the_gambit_resnet_is_torchvisions),
        cmocka_unit_test(the_large_transformers_recipe_fits_8_gb_even_in_fp32),
        cmocka_unit_test(every_config_builds_and_is_tested),
        cmocka_unit_test(the_tuned_back_end_agrees_with_the_portable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
