/* Every config against what PyTorch computed for it (tests/peers/record_twin.py): predictions,
 * gradients and ten optimiser steps. PLYKILN_TWIN_RECORDS names a folder of fresh records. */
#include <glob.h>
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/parse.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "model/predictor.h"
#include "nn/optimizer.h"
#include "tests/support/test.h"

enum { MAX_POSITIONS = 16, MAX_OVERRIDES = 16 };

/* Relative errors. A value that crosses a ReLU's corner in one precision and not in the other
 * changes gradients by more than rounding does. */
static const double output_tolerance = 1e-4, gradient_tolerance = 5e-3, change_tolerance = 5e-2;
static const double loss_tolerance = 2e-3;

static Sample samples[MAX_POSITIONS];
static int sample_count;
static Error err;

typedef struct {
    const char *name;
    json_t *record;
    Config *config;
    Model *model;
    Backend *backend;
    Weights first;
} Case;

static long whole_number(const char *text) { return strtol(text, NULL, 10); }

static Move read_move(const Game *game, const char *text) {
    const Move move = move_from_uci(game_board(game), text, strlen(text));
    assert_true(move != MOVE_NONE);
    return move;
}

static void read_moves(const char *fen, char *moves, const char *reply, Sample *sample) {
    Board start;
    Game game = {0};
    ASSERT_OK(fen_parse(fen, &start, &err), err);
    ASSERT_OK(game_reset(&game, &start, &err), err);
    for (const char *text; (text = strsep(&moves, " "));) {
        sample_from_game(sample, &game);
        sample->move = read_move(&game, text);
        ASSERT_OK(game_push(&game, sample->move, &err), err);
    }
    if (strcmp(reply, "-") != 0) sample->context.reply = read_move(&game, reply);
    game_free(&game);
}

static void read_clocks(char *text, Clocks *clocks) {
    uint16_t *const seconds[] = {&clocks->left_s[WHITE], &clocks->left_s[BLACK], &clocks->base_s,
                                 &clocks->increment_s};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        const char *word = strsep(&text, " ");
        if (strcmp(word, "-") != 0) *seconds[i] = (uint16_t)whole_number(word);
    }
}

static void read_sample(char *line, Sample *sample) {
    char *fields[9];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_non_null(fields[i] = strsep(&line, "\t\n"));
    read_moves(fields[0], fields[1], fields[6], sample);
    sample->context.plies_left = (uint16_t)whole_number(fields[7]);
    read_clocks(fields[8], &sample->context.clocks);
    static const char *const results[] = {"*", "1-0", "1/2-1/2", "0-1", NULL};
    sample->outcome = (uint8_t)parse_choice(fields[2], results);
    if (fields[3][0] == '#')
        sample->eval = eval_from_mate(fields[3][1] == '-' ? BLACK : WHITE, 1);
    else if (strcmp(fields[3], "-") != 0)
        sample->eval = eval_from_cp(whole_number(fields[3]));
    sample->elo[WHITE] = (uint16_t)whole_number(fields[4]);
    sample->elo[BLACK] = (uint16_t)whole_number(fields[5]);
}

static int read_samples(void **state) {
    (void)state;
    FILE *file = fopen("tests/twin/positions.tsv", "re");
    assert_non_null(file);
    for (char line[256]; fgets(line, sizeof line, file);)
        read_sample(line, &samples[sample_count++]);
    return fclose(file);
}

static uint64_t name_key(const char *prefix, const char *name) {
    uint64_t key = 0xCBF29CE484222325u;
    for (; *prefix; prefix++) key = (key ^ (uint8_t)*prefix) * 0x100000001B3u;
    for (; *name; name++) key = (key ^ (uint8_t)*name) * 0x100000001B3u;
    return key;
}

static double noise(uint64_t key, size_t index) {
    return (double)(rng_mix(key + index) >> 40) / 0x1p23 - 1;
}

static void fill_by_formula(Weight *weight) {
    double centre = path_has_suffix(weight->name, ".weight") ? 0.5 : 0, spread = 0.1;
    if (path_has_suffix(weight->name, ".running_var")) centre = 0.5, spread = 0.25;
    if (weight->rank > 1)
        centre = 0, spread = sqrt(3.0 * (double)weight->dims[0] / (double)weight->count);
    const uint64_t key = name_key("", weight->name);
    for (size_t i = 0; i < weight->count; i++)
        weight->values[i] = (float)(centre + spread * noise(key, i));
}

static double recipe_value(const Case *c, const char *key) {
    return json_number_value(json_object_get(json_object_get(c->record, "recipe"), key));
}

static double recorded(const Case *c, const char *key, size_t index) {
    const json_t *value = json_array_get(json_object_get(c->record, key), index);
    assert_non_null(value);
    return json_number_value(value);
}

static void open_case(Case *c) {
    const char *folder = getenv("PLYKILN_TWIN_RECORDS");
    Path path;
    ASSERT_OK(
        path_format(&path, &err, "%s/%s.json", folder ? folder : "tests/twin/recorded", c->name),
        err);
    ASSERT_OK(json_read_file(path.text, MIB, &c->record, &err), err);
    const json_t *listed = json_object_get(c->record, "overrides");
    const char *overrides[MAX_OVERRIDES];
    for (size_t i = 0; i < json_array_size(listed); i++)
        overrides[i] = json_string_value(json_array_get(listed, i));
    ASSERT_OK(path_format(&path, &err, "configs/%s.ini", c->name), err);
    ASSERT_OK(config_read(path.text, overrides, json_array_size(listed), &c->config, &err), err);
    const ModelOptions options = {true, (float)recipe_value(c, "label_smoothing")};
    ASSERT_OK(model_create(c->config, options, &c->model, &err), err);
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cpu", .threads = 1}, &c->backend, &err),
              err);
}

static void expect_near(const Case *c, const char *what, double got, double want, double allowed) {
    if (!(fabs(got - want) <= allowed))
        fail_msg("%s: %s is %.7g, but PyTorch has %.7g (allowed: %.2g)", c->name, what, got, want,
                 allowed);
}

static void check_predictions(const Case *c) {
    static Prediction predictions[MAX_POSITIONS];
    Net *net = NULL;
    Predictor *predictor = NULL;
    ASSERT_OK(net_create(c->config, &c->first, &net, &err), err);
    ASSERT_OK(predictor_create(net, c->backend, sample_count, &predictor, &err), err);
    ASSERT_OK(predictor_evaluate(predictor, samples, sample_count, predictions, &err), err);
    for (int i = 0; i < sample_count; i++) {
        const Prediction *p = &predictions[i];
        int played = 0;
        while (played < p->move_count - 1 && p->moves[played] != samples[i].move) played++;
        const double log_probability = log(recorded(c, "played_probabilities", i));
        expect_near(c, "a move's log probability", log((double)p->probabilities[played]),
                    log_probability, output_tolerance * (1 - log_probability));
        expect_near(c, "a value", p->value, recorded(c, "values", i), output_tolerance);
    }
    predictor_free(predictor);
    net_free(net);
}

/* Compares flat, less `base` if given, tensor by tensor. */
static void check_tensors(const Case *c, const char *key, const float *flat, const Weights *base,
                          double tolerance) {
    Weights got = {0};
    ASSERT_OK(weights_from_flat(model_graph(c->model), flat, &got, &err), err);
    json_t *wanted = json_object_get(c->record, key), *pair = NULL;
    const char *name = NULL;
    double total = 0;
    json_object_foreach(wanted, name, pair) {
        if (!strstr(name, ".running_"))
            total = hypot(total, json_number_value(json_array_get(pair, 0)));
    }
    assert_true(total > 0);
    if (base) assert_int_equal(json_object_size(wanted), got.count);
    json_object_foreach(wanted, name, pair) {
        const Weight *tensor = weights_find(&got, name),
                     *start = base ? weights_find(base, name) : NULL;
        assert_non_null(tensor);
        const uint64_t direction = name_key("~", name);
        double squares = 0, projection = 0;
        for (size_t i = 0; i < tensor->count; i++) {
            const double value = (double)tensor->values[i] - (start ? start->values[i] : 0);
            squares += value * value;
            projection += sqrt(3) * value * noise(direction, i);
        }
        /* The floor is for tensors that should be zero, such as the gradient of a bias before a
         * norm. */
        const double norm = json_number_value(json_array_get(pair, 0));
        const double allowed = tolerance * fmax(norm, 1e-3 * total);
        char what[256];
        snprintf(what, sizeof what, "%s of %s", key, name);
        expect_near(c, what, sqrt(squares), norm, allowed);
        expect_near(c, what, projection, json_number_value(json_array_get(pair, 1)), allowed);
    }
    weights_free(&got);
}

static Optimizer *open_optimizer(const Case *c, Network *network) {
    const json_t *kind = json_object_get(json_object_get(c->record, "recipe"), "optimizer");
    const OptimizerConfig config = {
        .kind = strcmp(json_string_value(kind), "sgd") == 0 ? OPTIMIZER_SGD : OPTIMIZER_ADAMW,
        .beta1 = (float)recipe_value(c, "momentum"),
        .beta2 = 0.999f,
        .epsilon = (float)recipe_value(c, "epsilon"),
        .weight_decay = (float)recipe_value(c, "weight_decay"),
        .l2 = (float)recipe_value(c, "l2"),
        .clip_norm = (float)recipe_value(c, "clip_norm")};
    Optimizer *optimizer = NULL;
    ASSERT_OK(optimizer_create(network, &config, &optimizer, &err), err);
    return optimizer;
}

static double take_loss(const Case *c, Network *network) {
    double sum = 0;
    for (int i = 0; i < model_loss_count(c->model); i++) {
        LossTotals totals;
        ASSERT_OK(network_take_loss(network, model_loss(c->model, i)->node, &totals, &err), err);
        sum += model_loss(c->model, i)->scale * totals.loss;
    }
    return sum / sample_count;
}

static void check_training(const Case *c, float *flat) {
    const Graph *graph = model_graph(c->model);
    Network *network = NULL;
    Batch *batch = NULL;
    const NetworkOptions options = {.mode = NETWORK_TRAIN, .max_batch = sample_count};
    ASSERT_OK(network_create(c->backend, graph, &options, &network, &err), err);
    ASSERT_OK(batch_create(graph, sample_count, &batch, &err), err);
    ASSERT_OK(weights_to_flat(graph, &c->first, flat, &err), err);
    network_set_weights(network, flat);
    for (int i = 0; i < sample_count; i++)
        model_encode(c->model, &samples[i], (EncodeOptions){0}, batch, i);
    Optimizer *optimizer = open_optimizer(c, network);
    for (int step = 0; step < 10; step++) {
        network_backprop(network, batch, sample_count, (Noise){0}, false);
        const double loss = recorded(c, "losses", step);
        expect_near(c, "a loss", take_loss(c, network), loss,
                    loss * (step == 0 ? output_tolerance : loss_tolerance));
        if (step == 0) {
            ASSERT_OK(network_get_gradients(network, flat, &err), err);
            check_tensors(c, "gradients", flat, NULL, gradient_tolerance);
        }
        optimizer_step(optimizer, step + 1, (float)recipe_value(c, "lr"), 1);
    }
    ASSERT_OK(network_get_weights(network, flat, &err), err);
    check_tensors(c, "changes", flat, &c->first, change_tolerance);
    optimizer_free(optimizer);
    batch_free(batch);
    network_free(network);
}

static void agrees_with_pytorch(void **state) {
    Case c = {.name = *state};
    open_case(&c);
    float *flat = calloc(graph_weight_count(model_graph(c.model)), sizeof *flat);
    ASSERT_OK(weights_from_flat(model_graph(c.model), flat, &c.first, &err), err);
    for (size_t i = 0; i < c.first.count; i++) fill_by_formula(&c.first.items[i]);
    check_predictions(&c);
    check_training(&c, flat);
    free(flat);
    weights_free(&c.first);
    backend_close(c.backend);
    model_free(c.model);
    config_free(c.config);
    json_decref(c.record);
}

/* One test for each file in configs/, so that a config without a record fails. */
int main(void) {
    static struct CMUnitTest tests[64];
    glob_t found;
    if (glob("configs/*.ini", 0, NULL, &found) != 0 || found.gl_pathc > COUNT_OF(tests)) return 1;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *name = strchr(found.gl_pathv[i], '/') + 1;
        *strrchr(name, '.') = '\0';
        tests[i] = (struct CMUnitTest){name, agrees_with_pytorch, NULL, NULL, name};
    }
    const int failures = _cmocka_run_group_tests("twin", tests, found.gl_pathc, read_samples, NULL);
    globfree(&found);
    return failures;
}
