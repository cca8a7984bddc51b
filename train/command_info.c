#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "train/commands.h"
#include "train/step/setup.h"

static SetupOptions args;
static bool show_config;

static const Option options[] = {
    OPTION_ROW_SET(args),
    {"config", 0, NULL, "Print the resolved config instead", OPTION_FLAG(&show_config)},
    {0},
};

static Status print_json(const Setup *setup, Error *err) {
    const ModelInfo *info = model_info(setup->model);
    json_t *root = json_pack(
        "{s:o, s:I, s:I, s:b, s:b, s:o*, s:o*}", "name", json_text(config_name(setup->config)),
        "parameters", (json_int_t)info->parameters, "flops_per_position",
        (json_int_t)info->flops_per_position, "has_policy", info->has_policy, "has_value",
        info->has_value, "step", setup->step >= 0 ? json_integer(setup->step) : NULL, "config",
        show_config ? json_text(config_text(setup->config)) : NULL);
    return json_print_line(stdout, root, err);
}

static Status print_table(const Setup *setup, Error *err) {
    char *nodes;
    TRY(model_summary(setup->model, &nodes, err));
    printf("%s\n", nodes);
    free(nodes);
    const ModelInfo *info = model_info(setup->model);
    printf("name                %s\n", config_name(setup->config));
    if (setup->step >= 0) printf("step                %" PRId64 "\n", setup->step);
    printf("parameters          %" PRId64 "\n", info->parameters);
    printf("FLOPs per position  %" PRId64 "\n", info->flops_per_position);
    return OK;
}

static Status print_info(const Setup *setup, bool json, Error *err) {
    if (json) return print_json(setup, err);
    if (!show_config) return print_table(setup, err);
    fputs(config_text(setup->config), stdout);
    return OK;
}

static Status run(Invocation *call, Error *err) {
    args.path = call->operands[0];
    Setup setup;
    Status status = setup_open(&setup, &args, err);
    if (status == OK) status = print_info(&setup, call->json, err);
    setup_close(&setup);
    return status;
}

const Command command_info = {
    .name = "info",
    .synopsis = "CONFIG|NET",
    .summary = "Show the nodes, parameters and FLOPs of a config, checkpoint or net",
    .details = "FLOPs are those of one forward pass by the direct method, two to a multiply-add.",
    .example = "plykiln-train info resnet-6x64 --set define.width=128",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
