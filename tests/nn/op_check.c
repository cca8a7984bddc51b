/* plykiln-op-check: runs every op case on one device and compares it with the portable kernels. */
#include <string.h>

#include "base/json.h"
#include "base/options.h"
#include "tests/nn/support/parity.h"

static struct {
    const char *device, *only;
    int precision;
    int64_t steps;
    bool general;
} args = {.device = "auto", .only = "", .steps = PARITY_STEPS};

static const char *const precisions[] = {
    [PRECISION_AUTO] = "auto", [PRECISION_FP32] = "fp32", [PRECISION_BF16] = "bf16", NULL};

static const Option options[] = {
    {"device", 0, "NAME", "auto, cpu, cuda, portable, avx2 or avx512", OPTION_TEXT(&args.device)},
    {"precision", 0, NULL, "Of a GPU's activations", OPTION_CHOICE(&args.precision, precisions)},
    {"only", 0, "TEXT", "Run the cases whose name holds this", OPTION_TEXT(&args.only)},
    {"steps", 0, "N", "Optimiser steps to compare", OPTION_INT(&args.steps, 1, PARITY_STEPS)},
    {"general", 0, NULL, "Do without a GPU's fused kernels", OPTION_FLAG(&args.general)},
    {0},
};

static bool check_case(Backend *be, const OpCase *c, json_t *rows) {
    ParityErrors worst = {0};
    Error err = {0};
    Status status = OK;
    for (int variant = 0; status == OK && variant < PARITY_VARIANTS; variant++)
        status = parity_check(&(ParityRun){&be, 1, (ParityVariant)variant, (uint32_t)args.steps}, c,
                              &worst, &err);
    if (status != OK) fprintf(stderr, "FAILED %s\n", err.message);
    if (rows)
        json_array_append_new(rows,
                              json_pack("{ss sb so so so}", "name", c->name, "passed", status == OK,
                                        "outputs", json_number_or_null(worst.outputs), "gradients",
                                        json_number_or_null(worst.gradients), "steps",
                                        json_number_or_null(worst.steps)));
    else
        printf("%-28s %9.1e %9.1e %9.1e  %s\n", c->name, worst.outputs, worst.gradients,
               worst.steps, status == OK ? "ok" : "FAILED");
    return status == OK;
}

static Status check_cases(Backend *be, bool json, Error *err) {
    json_t *rows = json ? json_array() : NULL;
    if (!json) printf("%-28s %9s %9s %9s\n", be->description, "outputs", "gradients", "steps");
    int run = 0, failed = 0;
    for (size_t i = 0; i < op_case_count; i++) {
        if (!strstr(op_cases[i].name, args.only)) continue;
        failed += !check_case(be, &op_cases[i], rows);
        run++;
    }
    if (json)
        TRY(json_print_line(stdout,
                            json_pack("{ss si si so}", "device", be->description, "passed",
                                      run - failed, "failed", failed, "cases", rows),
                            err));
    if (run == 0) return error_set(err, ERR_USAGE, "no case's name holds '%s'", args.only);
    if (failed) return error_set(err, ERR_NUMERIC, "%d of %d cases failed", failed, run);
    return parity_check_initialization(be, err);
}

static Status run_check(Invocation *call, Error *err) {
    const BackendOptions chosen = {args.device, call->threads, 0, (Precision)args.precision,
                                   args.general ? FUSED_ALL : 0};
    Backend *be;
    TRY(backend_open(&chosen, &be, err));
    const Status status = check_cases(be, call->json, err);
    backend_close(be);
    return status;
}

int main(int argc, char **argv) {
    static const Command check = {
        .synopsis = "[--device NAME]",
        .summary = "Compare outputs, gradients and ten optimiser steps with the portable kernels",
        .example = "plykiln-op-check --device cuda --precision bf16",
        .options = options,
        .run = run_check,
    };
    static const Command *const commands[] = {&check, NULL};
    const Program program = {"plykiln-op-check", "Checks a device's kernels", commands};
    return program_main(&program, argc, argv);
}
