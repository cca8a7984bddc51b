/* command_server.c: describe and infer, which run where the net is. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/format.h"
#include "engine/fhe/commands.h"
#include "engine/fhe/flags.h"
#include "engine/fhe/ranges.h"
#include "engine/fhe/server.h"
#include "search/nets.h"

static struct { const char *net, *eval_key, *out; } args = {.net = NET_FHE};

/* No plan for a set that passes the security check comes near this. */
static const size_t eval_key_limit = 4 * GIB;

static Status print_plan(const Invocation *call, const FheDescription *d, double margin,
                         Error *err) {
    const CkksParameters *parameters = &d->context->parameters;
    char set[CKKS_PARAMETERS_NAME_SIZE];
    ckks_parameters_name(parameters, set);
    if (call->json)
        return json_print_line(
            stdout,
            json_pack("{s:s,s:s,s:b,s:i,s:i,s:i,s:I,s:I,s:I,s:o}", "net_id",
                      fhe_id_text(d->net_id).text, "parameters", set, "resists_quantum",
                      ckks_resists_quantum(parameters), "levels", fhe_input_level(d), "diagonals",
                      d->needs.diagonals, "rotations", d->needs.rotations_run, "weight_bytes",
                      (json_int_t)d->needs.diagonal_bytes, "eval_key_bytes",
                      (json_int_t)eval_key_file_bytes(d), "reply_bytes",
                      (json_int_t)fhe_reply_bytes(d), "range_margin", json_number_or_null(margin)),
            err);
    printf("%s on %s: N=%d, a %d-bit modulus, 128 bits against %s attacks\n\n",
           config_name(model_config(d->model)), set, parameters->degree,
           ckks_modulus_bits(parameters),
           ckks_resists_quantum(parameters) ? "classical and quantum" : "classical");
    static const char *const kinds[] = {"input", "linear", "product"};
    printf("%5s  %-8s %8s  %s\n", "level", "stage", "channels", "node");
    for (const Stage *stage = d->plan.stages; stage <= fhe_plan_output(&d->plan); stage++)
        printf("%5d  %-8s %8d  %s\n", fhe_plan_level(&d->plan, stage), kinds[stage->kind],
               stage->channels, graph_node(d->plan.graph, stage->node)->spec.name);
    printf("\n%d diagonals (%s encoded), %d rotations by %d keys (eval.key is %s)\n",
           d->needs.diagonals, format_bytes((double)d->needs.diagonal_bytes).text,
           d->needs.rotations_run, d->needs.rotation_count,
           format_bytes((double)eval_key_file_bytes(d)).text);
    if (isnan(margin))
        puts(
            "Whether its values fit depends on its weights: describe it again once it is exported");
    else
        printf("Values fit %.0f times over on random and freak positions\n", margin);
    return OK;
}

static Status run_describe(Invocation *call, Error *err) {
    if (args.out) TRY(file_refuse_overwrite(args.out, call->force, err));
    Net *net = NULL;
    FheDescription *description = NULL;
    double margin = NAN;
    Status status = fhe_open_flags(FHE_OR_CONFIG, &net, &description, err);
    if (status == OK && !net && args.out)
        status =
            error_set(err, ERR_USAGE, "-o needs an exported net: keys are tied to its weights");
    if (status == OK && net) status = fhe_check_ranges(description, net, &margin, err);
    if (status == OK && args.out)
        status = json_write_file(args.out, fhe_description_to_json(description), err);
    if (status == OK && !(args.out && strcmp(args.out, "-") == 0))
        status = print_plan(call, description, margin, err);
    fhe_description_free(description);
    net_free(net);
    return status;
}

const Command command_fhe_describe = {
    .name = "fhe describe",
    .synopsis = "[--net NET|CONFIG] [-o FILE.json]",
    .summary = "Show how a net runs encrypted, or why it cannot",
    .details = "A config can be checked before it is trained, for all but the size of its values.",
    .example = "plykiln-engine fhe describe --net net.safetensors -o net.json",
    .options = (const Option[]){{"out", 'o', "FILE.json",
                                 "Write the net's public description, which holds no weights",
                                 OPTION_TEXT(&args.out)},
                                {0}},
    .shared_options = fhe_net_flags,
    .run = run_describe,
};

typedef struct {
    Net *net;
    FheDescription *description;
    EvalKey *key;
    FheServer *server;
    Buffer query, reply;
} Inference;

/* The key file says which parameters the client chose. */
static Status open_key(Inference *in, const Buffer *file, Error *err) {
    Envelope envelope;
    ByteReader payload;
    TRY(error_prefix(err,
                     envelope_open(file->data, file->size, FHE_EVAL_KEY, &envelope, &payload, err),
                     "%s", args.eval_key));
    TRY(fhe_describe_net(in->net, &envelope.parameters, &in->description, err));
    return error_prefix(err, eval_key_parse(in->description, file->data, file->size, &in->key, err),
                        "%s", args.eval_key);
}

static Status open_net_and_key(Inference *in, Error *err) {
    TRY(nets_open(args.net, &in->net, err));
    Buffer file = {0};
    Status status = file_read_all(args.eval_key, eval_key_limit, &file, err);
    if (status == OK) status = open_key(in, &file, err);
    buffer_free(&file);
    return status;
}

/* Before the weights are encoded, so that a wrong file is refused at once. */
static Status read_query(Inference *in, const char *path, Error *err) {
    Envelope envelope;
    ByteReader payload;
    TRY(file_read_all(path, 8 * fhe_query_bytes(in->description), &in->query, err));
    Status status =
        envelope_open(in->query.data, in->query.size, FHE_QUERY, &envelope, &payload, err);
    if (status == OK) status = envelope_match(&envelope, in->description, &in->key->id, err);
    return error_prefix(err, status, "%s", path);
}

static Status infer(const Invocation *call, Inference *in, Error *err) {
    const char *path = call->operands[0];
    const double started_s = clock_now_s();
    TRY(open_net_and_key(in, err));
    const double read_started_s = clock_now_s();
    TRY(read_query(in, path, err));
    const double read_s = clock_now_s() - read_started_s;
    TRY(fhe_server_create(in->description, in->net, call->threads, &in->server, err));
    const double prepare_s = clock_now_s() - started_s - read_s;

    TRY(error_prefix(
        err, fhe_server_infer(in->server, in->key, in->query.data, in->query.size, &in->reply, err),
        "%s", path));
    TRY(file_write_atomic(args.out, in->reply.data, in->reply.size, err));
    const double infer_s = clock_now_s() - started_s - prepare_s;
    FILE *report = strcmp(args.out, "-") == 0 ? stderr : stdout;
    if (call->json)
        return json_print_line(
            report, json_pack("{s:f,s:f}", "prepare_s", prepare_s, "infer_s", infer_s), err);
    fprintf(report, "Prepared in %.2f s, answered in %.2f s\n", prepare_s, infer_s);
    return OK;
}

static Status run_infer(Invocation *call, Error *err) {
    TRY(file_refuse_overwrite(args.out, call->force, err));
    Inference in = {0};
    const Status status = infer(call, &in, err);
    buffer_free(&in.query);
    buffer_free(&in.reply);
    fhe_server_free(in.server);
    eval_key_free(in.key);
    fhe_description_free(in.description);
    net_free(in.net);
    return status;
}

const Command command_fhe_infer = {
    .name = "fhe infer",
    .synopsis = "[--net NET] --eval-key FILE QUERY -o REPLY",
    .summary = "Run a net on an encrypted position, without any secret key",
    .example = "plykiln-engine fhe infer --eval-key keys/eval.key query -o reply",
    .options = (const Option[]){{"net", 0, "NET", FHE_NET_HELP, OPTION_TEXT(&args.net)},
                                {"eval-key", 0, "FILE", "The client's eval.key",
                                 OPTION_TEXT(&args.eval_key), .required = true},
                                {"out", 'o', "REPLY", "The file to write", OPTION_TEXT(&args.out),
                                 .required = true},
                                {0}},
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_infer,
};
