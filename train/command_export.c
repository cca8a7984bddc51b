#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/format.h"
#include "base/json.h"
#include "base/log.h"
#include "model/checkpoint.h"
#include "model/nnue.h"
#include "train/commands.h"

static const char *out_path;
static bool keeps_floats;

static const Option options[] = {
    {"out", 'o', "FILE", "Where to write: .safetensors, .onnx, or - for safetensors",
     OPTION_TEXT(&out_path), .required = true},
    {"float", 0, NULL, "Do not round an nnue to 16-bit integers", OPTION_FLAG(&keeps_floats)},
    {0},
};

static Status report(const Net *net, int64_t step, bool json, Error *err) {
    struct stat info;
    if (stat(out_path, &info) != 0) return error_errno(err, "%s", out_path);
    if (json)
        return json_print_line(stdout,
                               json_pack("{s:o, s:o, s:o?, s:I}", "path", json_text(out_path),
                                         "name", json_text(config_name(net_config(net))), "step",
                                         step >= 0 ? json_integer(step) : NULL, "bytes",
                                         (json_int_t)info.st_size),
                               err);
    printf("%s: %s, %s\n", out_path, config_name(net_config(net)),
           format_bytes((double)info.st_size).text);
    return OK;
}

static bool has_polynomial(const Graph *graph) {
    for (NodeId id = 1; id <= graph_node_count(graph); id++)
        if (graph_node(graph, id)->spec.op == OP_POLYNOMIAL) return true;
    return false;
}

static Status run(Invocation *call, Error *err) {
    const bool piped = strcmp(out_path, "-") == 0, onnx = path_has_suffix(out_path, ".onnx");
    if (piped && call->json)
        return error_set(err, ERR_USAGE, "--json and -o - cannot share standard output");
    TRY(file_refuse_overwrite(out_path, call->force, err));
    Net *net;
    int64_t step;
    TRY(checkpoint_or_net_read(call->operands[0], &net, &step, err));
    if (!keeps_floats && !onnx) nnue_quantise(net);
    Status status = net_write(net, out_path, err);
    if (status == OK && !piped) status = report(net, step, call->json, err);
    if (status == OK && !piped && !onnx && has_polynomial(net_graph(net)))
        log_info(
            "To check that its values fit under encryption: plykiln-engine fhe describe --net %s",
            out_path);
    net_free(net);
    return status;
}

const Command command_export = {
    .name = "export",
    .synopsis = "CHECKPOINT -o OUT.safetensors|OUT.onnx",
    .summary = "Write a checkpoint's net for the engine, or for ONNX runtimes",
    .details =
        "Batch norm is folded in, and an nnue is quantised for the engine. A run that keeps\n"
        "an average of its weights exports that.",
    .example = "plykiln-train export run/best.h5 -o net.safetensors",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
