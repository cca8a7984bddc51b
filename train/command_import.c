#include "train/commands.h"
#include "train/convert/formats.h"

static struct {
    const char *out, *format, *config;
    OptionList overrides;
} args;

static const Option options[] = {
    {"out", 'o', "FILE", "The net to write: .safetensors, or - for standard output",
     OPTION_TEXT(&args.out), .required = true},
    {"format", 0, "NAME", "What wrote the file: lc0 or bullet", OPTION_TEXT(&args.format)},
    {"config", 0, "CONFIG", "The net that the file holds, where it does not say",
     OPTION_TEXT(&args.config)},
    {"set", 0, "KEY=VALUE", "Change a key of that config; may be repeated",
     OPTION_LIST(&args.overrides)},
    {0},
};

static Status read_net(const NetFormat *format, const char *path, Net **out, Error *err) {
    Config *config = NULL;
    if (args.config)
        TRY(config_read(args.config, args.overrides.items, args.overrides.count, &config, err));
    const Status status = format->read(path, config, out, err);
    config_free(config);
    return error_prefix(err, status, "%s", path);
}

static Status run(Invocation *call, Error *err) {
    const NetFormat *from, *to;
    if (args.overrides.count > 0 && !args.config)
        return error_set(err, ERR_USAGE,
                         "--set changes the config that --config names, and there is none");
    TRY(format_to_read(args.format, args.config != NULL, &from, err));
    TRY(format_to_write(NULL, args.out, &to, err));
    TRY(format_check_output(args.out, call, err));
    Net *net = NULL;
    TRY(read_net(from, call->operands[0], &net, err));
    const Status status = format_write_and_report(to, net, -1, args.out, call->json, err);
    net_free(net);
    return status;
}

const Command command_import = {
    .name = "import",
    .synopsis = "FILE -o NET.safetensors",
    .summary = "Make a net of another tool's weights",
    .details =
        "Reads lc0's ResNets, plain or with squeeze-and-excitation, such as Maia-1, and works out\n"
        "their config. The net then plays, is scored, teaches and fine-tunes like any other.\n"
        "With --config it reads bullet's quantised.bin as the NNUE that the config describes.",
    .example = "plykiln-train import maia-1500.pb.gz -o maia-1500.safetensors\n"
               "plykiln-train import quantised.bin --config nnue-bullet --set define.width=256 -o "
               "net.safetensors",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
