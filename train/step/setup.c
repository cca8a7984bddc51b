#include "train/step/setup.h"

#include <inttypes.h>
#include <string.h>

#include "base/shipped.h"
#include "model/checkpoint.h"
#include "train/step/freeze.h"

enum { SHORTHAND_COUNT = 4 };

static bool is_shipped_net(const char *name) {
    Path found;
    return shipped_resolve(SHIPPED_NET, name, &found, NULL) == OK && strcmp(found.text, name) != 0;
}

/* A name that a shipped config and a shipped net share means the config. */
static Status read_config(const char *path, const char *const *overrides, size_t count,
                          Setup *setup, Error *err) {
    Path found;
    const Status resolved = shipped_resolve(SHIPPED_CONFIG, path, &found, err);
    if (resolved != OK && !is_shipped_net(path)) return resolved;
    if (resolved == OK && !checkpoint_or_net_is_file(path) && !path_is_dir(found.text))
        return config_read(path, overrides, count, &setup->config, err);
    Net *net;
    TRY(checkpoint_or_net_read(path, &net, &setup->step, err));
    const Status status =
        config_parse(config_text(net_config(net)), path, overrides, count, &setup->config, err);
    net_free(net);
    return status;
}

static Status resolve_config(const SetupOptions *o, Setup *setup, Error *err) {
    const char *overrides[OPTION_LIST_CAP + SHORTHAND_COUNT];
    size_t count = o->overrides.count;
    memcpy(overrides, o->overrides.items, count * sizeof *overrides);
    Buffer shorthands[SHORTHAND_COUNT] = {0};
    if (o->steps) buffer_printf(&shorthands[0], "train.steps=%" PRId64, o->steps);
    if (o->batch) buffer_printf(&shorthands[1], "train.batch=%" PRId64, o->batch);
    if (o->seed) buffer_printf(&shorthands[2], "train.seed=%" PRIu64, *o->seed);
    if (o->freeze) buffer_printf(&shorthands[3], "train.freeze=%s", o->freeze);
    Status status = OK;
    for (int i = 0; i < SHORTHAND_COUNT; i++) {
        if (shorthands[i].failed) status = error_no_memory(err);
        if (shorthands[i].size > 0) overrides[count++] = shorthands[i].data;
    }
    if (status == OK) status = read_config(o->path, overrides, count, setup, err);
    for (int i = 0; i < SHORTHAND_COUNT; i++) buffer_free(&shorthands[i]);
    return status;
}

Status setup_open(Setup *setup, const SetupOptions *options, Error *err) {
    *setup = (Setup){.step = -1};
    TRY(resolve_config(options, setup, err));
    TRY(recipe_read(setup->config, &setup->recipe, err));
    const ModelOptions wanted = {.losses = true, .label_smoothing = setup->recipe.label_smoothing};
    TRY(model_create(setup->config, wanted, &setup->model, err));
    const ConfigEntry *freeze = config_entry(config_section(setup->config, "train"), "freeze");
    return error_prefix(
        err, freeze_nodes(model_graph_to_freeze(setup->model), setup->recipe.freeze, err), "%s",
        freeze ? freeze->place : options->path);
}

Status setup_open_device(Setup *setup, const char *device, int threads, int gpu, Error *err) {
    const BackendOptions options = {
        .device = device, .threads = threads, .gpu = gpu, .precision = setup->recipe.precision};
    return backend_open(&options, &setup->backend, err);
}

void setup_close(Setup *setup) {
    backend_close(setup->backend);
    model_free(setup->model);
    config_free(setup->config);
    *setup = (Setup){0};
}

double setup_training_flops(const Setup *setup, double positions) {
    return 3 * positions * (double)model_info(setup->model)->flops_per_position;
}
