#include <string.h>

#include "base/log.h"
#include "model/checkpoint.h"
#include "model/nnue.h"
#include "train/commands.h"
#include "train/convert/formats.h"

static const char *out_path, *format_name;
static bool keeps_floats;

static const Option options[] = {
    {"out", 'o', "FILE", "Where to write: .safetensors, .onnx, .pb.gz, or - for safetensors",
     OPTION_TEXT(&out_path), .required = true},
    {"format", 0, "NAME", "Where the name does not tell: safetensors, onnx, lc0 or bullet",
     OPTION_TEXT(&format_name)},
    {"float", 0, NULL, "Do not round an nnue to 16-bit integers", OPTION_FLAG(&keeps_floats)},
    {0},
};

static bool has_polynomial(const Graph *graph) {
    for (NodeId id = 1; id <= graph_node_count(graph); id++)
        if (graph_node(graph, id)->spec.op == OP_POLYNOMIAL) return true;
    return false;
}

static Status run(Invocation *call, Error *err) {
    const NetFormat *format;
    TRY(format_to_write(format_name, out_path, &format, err));
    TRY(format_check_output(out_path, call, err));
    Net *net;
    int64_t step;
    TRY(checkpoint_or_net_read(call->operands[0], &net, &step, err));
    if (!keeps_floats && format->quantises_nnue) nnue_quantise(net);
    const Status status = format_write_and_report(format, net, step, out_path, call->json, err);
    if (status == OK && format == &format_safetensors && strcmp(out_path, "-") != 0 &&
        has_polynomial(net_graph(net)))
        log_info(
            "To check that its values fit under encryption: plykiln-engine fhe describe --net %s",
            out_path);
    net_free(net);
    return status;
}

const Command command_export = {
    .name = "export",
    .synopsis = "CHECKPOINT|NET -o OUT.safetensors|OUT.onnx|OUT.pb.gz",
    .summary = "Write a checkpoint's net for the engine, for ONNX runtimes, lc0 or other engines",
    .details =
        "Batch norm is folded in, and an nnue is quantised for the engine. A run that keeps\n"
        "an average of its weights exports that. lc0 takes nets built like lc0-6x64.\n"
        "--format bullet writes an NNUE as quantised.bin, and prints its layout.",
    .example = "plykiln-train export run/best.h5 -o net.safetensors\n"
               "plykiln-train export run/best.h5 --format bullet -o quantised.bin",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
