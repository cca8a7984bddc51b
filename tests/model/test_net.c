#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "model/nnue.h"
#include "model/safetensors.h"
#include "tests/model/support/rig.h"
#include "tests/support/test.h"

enum { ROWS = 8 };

/* One norm after a bare conv, one after a linear node with a bias, and one that cannot fold. */
static const char *const narrow[] = {
    "define.width=4",
    "block.residual.relu1=batchnorm(sum)",
    "block.residual.mix=linear(channels=4)",
    "block.residual.norm2=batchnorm()",
    NULL,
};

static Rig trained_rig(Sample samples[ROWS]) {
    Rig rig = rig_open(rig_config(TINY_CONFIG, narrow), "cpu", ROWS);
    rig_samples(samples, ROWS, 1);
    rig_encode(&rig, samples);
    for (int step = 0; step < 10; step++) {
        rig_backprop(&rig);
        rig_update(&rig, 0.1f);
    }
    return rig;
}

static Path export_rig(Rig *rig) {
    const Path path = test_path("net.safetensors");
    Net *net = rig_net(rig);
    Error err;
    ASSERT_OK(net_write(net, path.text, &err), err);
    net_free(net);
    return path;
}

static Buffer exported_bytes(void) {
    Sample samples[ROWS];
    Rig rig = trained_rig(samples);
    Buffer file = {0};
    Error err;
    ASSERT_OK(file_read_all(export_rig(&rig).text, MIB, &file, &err), err);
    rig_close(&rig);
    return file;
}

static void an_export_predicts_what_training_computed(void **state) {
    (void)state;
    Sample samples[ROWS];
    Rig rig = trained_rig(samples);
    Net *net = NULL;
    Error err;
    ASSERT_OK(net_read(export_rig(&rig).text, &net, &err), err);
    assert_int_equal(graph_find_param(net_graph(net), "tower.0.norm1.weight"), 0);
    assert_string_equal(config_text(net_config(net)), config_text(model_config(rig.model)));
    Prediction got[ROWS], want;
    rig_predict(net, samples, ROWS, got);

    static float moves[ROWS][64 * 16], wdl[ROWS][3];
    network_forward(rig.network, rig.batch, ROWS);
    ASSERT_OK(network_read(rig.network, model_head_input(rig.model, 0), moves[0], &err), err);
    ASSERT_OK(network_read(rig.network, model_head_input(rig.model, 1), wdl[0], &err), err);
    for (int i = 0; i < ROWS; i++) {
        assert_true(
            model_decode(rig.model, &samples[i], (const float *[]){moves[i], wdl[i]}, &want));
        assert_true(rig_relative_error(got[i].probabilities, want.probabilities,
                                       (size_t)want.move_count) < 1e-4);
        assert_true(rig_relative_error(got[i].wdl, want.wdl, 3) < 1e-4);
    }
    net_free(net);
    rig_close(&rig);
}

static void an_export_unfolds_to_the_weights_that_made_it(void **state) {
    (void)state;
    Sample samples[ROWS];
    Rig rig = trained_rig(samples);
    const Graph *graph = model_graph(rig.model);
    float *want = rig_weights(&rig), *got = rig_weights(&rig);
    Weights weights;
    Error err;
    ASSERT_OK(net_read_training_weights(export_rig(&rig).text, &weights, &err), err);
    ASSERT_OK(weights_to_flat(graph, &weights, got, &err), err);
    assert_true(rig_relative_error(got, want, graph_weight_count(graph)) < 1e-6);
    weights_free(&weights);
    free(want);
    free(got);
    rig_close(&rig);
}

static void notices_damage_anywhere(void **state) {
    (void)state;
    Buffer file = exported_bytes();
    Net *net = NULL;
    Error err;
    for (size_t at = 0; at < file.size; at += at < 16 ? 1 : 7) {
        file.data[at] = (char)(file.data[at] ^ 1 << at % 8);
        ASSERT_ERROR(net_parse(file.data, file.size, "n", &net, &err), err, "n: ");
        file.data[at] = (char)(file.data[at] ^ 1 << at % 8);
        ASSERT_ERROR(net_parse(file.data, at, "n", &net, &err), err, at > 8 ? "cut short" : "n: ");
    }
    ASSERT_ERROR(net_parse(file.data, file.size + 1, "n", &net, &err), err, "belong to no tensor");
    ASSERT_OK(net_parse(file.data, file.size, "n", &net, &err), err);
    net_free(net);
    buffer_free(&file);
}

static void refuses_a_newer_format(void **state) {
    (void)state;
    Buffer file = exported_bytes();
    static const char key[] = "\"format_version\":\"";
    char *version = memmem(file.data, file.size, key, strlen(key));
    assert_non_null(version);
    version[strlen(key)] = '9';
    Net *net = NULL;
    Error err;
    ASSERT_ERROR(net_parse(file.data, file.size, "n", &net, &err), err, "format version is 9");
    buffer_free(&file);
}

static void opens_a_net_of_format_1(void **state) {
    (void)state;
    Net *net = NULL;
    Error err;
    ASSERT_OK(net_read("tests/model/format-1.safetensors", &net, &err), err);
    const Sample sample = rig_sample(FEN_START);
    Prediction prediction;
    rig_predict(net, &sample, 1, &prediction);
    const int best = model_choose_move(net_model(net), &prediction, 0, NULL);
    assert_int_equal(prediction.moves[best], rig_move(&sample, "b1c3"));
    assert_float_equal(prediction.probabilities[best], 0.077525, 1e-5);
    assert_float_equal(prediction.value, 0.284516, 1e-5);
    net_free(net);
}

static void opens_a_fixed_point_net_of_format_1(void **state) {
    (void)state;
    Net *net = NULL;
    Error err;
    ASSERT_OK(net_read("tests/model/format-1-nnue.safetensors", &net, &err), err);
    const Sample sample = rig_sample("4k3/pp6/8/8/8/8/PPP5/3QK3 w - - 0 1");
    Prediction prediction;
    rig_predict(net, &sample, 1, &prediction);
    assert_float_equal(prediction.value, -0.0512926, 1e-6); /* By NumPy, from the file's bytes. */

    const Path path = test_path("again.safetensors");
    assert_true(nnue_quantise(net));
    ASSERT_OK(net_write(net, path.text, &err), err);
    Buffer file = {0};
    ASSERT_OK(file_read_all(path.text, MIB, &file, &err), err);
    assert_non_null(strstr(file.data + 8, "\"fraction_bits:sums.weight\":\"10\""));
    assert_non_null(strstr(file.data + 8, "\"checksum\":\"27dea991eb573d79\""));
    buffer_free(&file);
    net_free(net);
}

static void refuses_weights_that_do_not_fit_the_config(void **state) {
    (void)state;
    Rig rig = rig_open(rig_config(TINY_CONFIG, NULL), "cpu", 1);
    float *flat = rig_weights(&rig);
    Weights weights = {0};
    Net *net = NULL;
    Error err;
    ASSERT_OK(weights_from_flat(model_graph(rig.model), flat, &weights, &err), err);
    Config *wider = rig_config(TINY_CONFIG, (const char *[]){"define.width=32", NULL});
    Config *deeper = rig_config(TINY_CONFIG, (const char *[]){"define.blocks=2", NULL});
    ASSERT_ERROR(net_create(wider, &weights, &net, &err), err,
                 "'stem.weight' has shape [16, 32], but the config needs [32, 32]");
    ASSERT_ERROR(net_create(deeper, &weights, &net, &err), err,
                 "'tower.1.conv1.weight' is missing");
    weights.items[0].values[5] = NAN;
    ASSERT_ERROR(net_create(model_config(rig.model), &weights, &net, &err), err, "not finite");
    config_free(wider);
    config_free(deeper);
    weights_free(&weights);
    free(flat);
    rig_close(&rig);
}

static Status parse_header(const char *header, const char *data, size_t size, Weights *out,
                           Error *err) {
    Buffer file = {0};
    const uint64_t length = strlen(header);
    buffer_append(&file, &length, sizeof length);
    buffer_puts(&file, header);
    buffer_append(&file, data, size);
    json_t *metadata = NULL;
    weights_free(out);
    const Status status = safetensors_parse(file.data, file.size, out, &metadata, err);
    json_decref(metadata);
    buffer_free(&file);
    return status;
}

#define ENTRY(name, type, shape, range) \
    "\"" name "\":{\"dtype\":\"" type "\",\"shape\":" shape ",\"data_offsets\":" range "}"

static void reads_other_tools_tensors(void **state) {
    (void)state;
    Weights weights = {0};
    Error err;
    ASSERT_OK(parse_header(
                  "{" ENTRY("half", "F16", "[2]", "[0,4]") "," ENTRY(
                      "brain", "BF16", "[]", "[4,6]") "," ENTRY("count", "I16", "[1]", "[6,8]") "}",
                  "\x00\xC1\x01\x00\xC0\x3F\x07\x00", 8, &weights, &err),
              err);
    assert_int_equal(weights.count, 2);
    assert_true(weights.items[0].values[0] == -2.5f && weights.items[0].values[1] == 0x1p-24f);
    assert_true(weights.items[1].values[0] == 1.5f);

    static const char *const wrong[] = {
        "{" ENTRY("a", "F32", "[3]", "[0,8]") "}",
        "{" ENTRY("a", "F32", "[-1,-2]", "[0,8]") "}",
        "{" ENTRY("a", "F32", "[4611686018427387906]", "[0,8]") "}",
        "{" ENTRY("a", "F32", "[2]", "[-4,4]") "}",
        "{" ENTRY("a", "F32", "[2]", "[8,0]") "}",
        "{" ENTRY("a", "F32", "2", "[0,8]") "}",
        "{" ENTRY("a", "F32", "[2]", "[0,8]") "," ENTRY("b", "F32", "[2]", "[0,8]") "}",
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ASSERT_ERROR(parse_header(wrong[i], "12345678", 8, &weights, &err), err, "damaged");
    weights_free(&weights);
}

typedef struct {
    const Net *net;
    const Sample *samples;
    Prediction predictions[ROWS];
} Job;

static void *predict_on_a_thread(void *context) {
    Job *job = context;
    rig_predict(job->net, job->samples, ROWS, job->predictions);
    return NULL;
}

static void threads_share_a_net(void **state) {
    (void)state;
    Sample samples[ROWS];
    Rig rig = trained_rig(samples);
    Net *net = rig_net(&rig);
    static Job jobs[4];
    pthread_t threads[COUNT_OF(jobs)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        jobs[i] = (Job){net, samples};
        assert_int_equal(pthread_create(&threads[i], NULL, predict_on_a_thread, &jobs[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        pthread_join(threads[i], NULL);
        assert_memory_equal(jobs[i].predictions, jobs[0].predictions, sizeof jobs[0].predictions);
    }
    net_free(net);
    rig_close(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_export_predicts_what_training_computed),
        cmocka_unit_test(an_export_unfolds_to_the_weights_that_made_it),
        cmocka_unit_test(notices_damage_anywhere),
        cmocka_unit_test(refuses_a_newer_format),
        cmocka_unit_test(opens_a_net_of_format_1),
        cmocka_unit_test(opens_a_fixed_point_net_of_format_1),
        cmocka_unit_test(refuses_weights_that_do_not_fit_the_config),
        cmocka_unit_test(reads_other_tools_tensors),
        cmocka_unit_test(threads_share_a_net),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
