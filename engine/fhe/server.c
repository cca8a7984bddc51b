#include "engine/fhe/server.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/memory.h"
#include "engine/fhe/layer.h"
#include "engine/fhe/ranges.h"

typedef struct {
    Layer layers[AFFINE_MAX_TERMS];
    Plaintext constant;
    double scale;
    int piece_count;
    Ciphertext *pieces; /* With room for the level above, where the stage is computed. */
} ReadyStage;

struct FheServer {
    const FheDescription *description;
    FhePlan plan; /* With weights, and without its graph once the server is made. */
    ReadyStage stages[FHE_PLAN_MAX_STAGES];
    LayerWorkspace workspace;
    double *slots;
};

static Status prepare_layers(FheServer *server, int index, int level, Error *err) {
    const CkksContext *context = server->description->context;
    const Stage *stage = &server->plan.stages[index];
    /* Each term's diagonals make up for its source's scale, so the terms can be added, and for the
     * prime that the rescale divides by, so the result has the standard scale again. */
    const double sum_scale = context->scale * (double)context->primes[level].modulus.p;
    for (int t = 0; t < stage->affine.term_count; t++) {
        const Term *term = &stage->affine.terms[t];
        Layer *layer = &server->stages[index].layers[t];
        TRY(layer_create(context, stage, term, level,
                         sum_scale / server->stages[term->source].scale, server->workspace.threads,
                         layer, err));
        workspace_reserve(&server->workspace, layer);
    }
    return OK;
}

static Status prepare_stage(FheServer *server, int index, Error *err) {
    const CkksContext *context = server->description->context;
    const Stage *stage = &server->plan.stages[index];
    ReadyStage *ready = &server->stages[index];
    const int level = fhe_plan_level(&server->plan, stage) + (stage->kind != STAGE_INPUT);
    ready->scale = context->scale;
    ready->piece_count = layout_pieces(context, stage->channels);
    TRY(ciphertexts_create(context, level, ready->piece_count, &ready->pieces, err));
    if (stage->kind == STAGE_INPUT) return OK;
    if (stage->kind == STAGE_PRODUCT)
        ready->scale *= context->scale / (double)context->primes[level].modulus.p;
    else
        TRY(prepare_layers(server, index, level, err));
    layout_pack(context, stage->affine.bias, stage->channels, 0, server->slots);
    return plaintext_create(context, server->slots, level, context->scale, &ready->constant, err);
}

static Status prepare(FheServer *server, const Net *net, Error *err) {
    const FheDescription *description = server->description;
    const CkksContext *context = description->context;
    if (description->needs.diagonal_bytes > memory_limit_bytes())
        return error_set(err, ERR_MEMORY, "its encoded weights need %s, more than this machine has",
                         format_bytes((double)description->needs.diagonal_bytes).text);
    TRY(fhe_plan_compile(net_graph(net), net_weights(net), &server->plan, err));
    TRY(fhe_check_ranges(description, net, NULL, err));
    if (!(server->slots = calloc(context->slots, sizeof(double)))) return error_no_memory(err);
    for (int i = 0; i < server->plan.stage_count; i++)
        TRY(error_prefix(err, prepare_stage(server, i, err), "node '%s'",
                         graph_node(net_graph(net), server->plan.stages[i].node)->spec.name));
    server->plan.graph = NULL;
    return workspace_allocate(&server->workspace, fhe_input_level(description), err);
}

Status fhe_server_create(const FheDescription *description, const Net *net, int threads,
                         FheServer **out, Error *err) {
    if (!(*out = calloc(1, sizeof **out))) return error_no_memory(err);
    (*out)->description = description;
    (*out)->workspace = (LayerWorkspace){.context = description->context, .threads = threads};
    const Status status = prepare(*out, net, err);
    if (status == OK) return OK;
    fhe_server_free(*out);
    *out = NULL;
    return status;
}

void fhe_server_free(FheServer *server) {
    if (!server) return;
    for (ReadyStage *ready = server->stages; ready < server->stages + FHE_PLAN_MAX_STAGES;
         ready++) {
        for (int t = 0; t < AFFINE_MAX_TERMS; t++) layer_free(&ready->layers[t]);
        plaintext_free(&ready->constant);
        ciphertexts_free(ready->pieces, ready->piece_count);
    }
    workspace_free(&server->workspace);
    fhe_plan_free(&server->plan);
    free(server->slots);
    free(server);
}

static void run_linear(FheServer *server, int index, const EvalKey *key) {
    const LayerWorkspace *w = &server->workspace;
    const Affine *affine = &server->plan.stages[index].affine;
    ReadyStage *ready = &server->stages[index];
    for (int t = 0; t < affine->term_count; t++) {
        const Ciphertext *term =
            layer_apply(&ready->layers[t], w, key, server->stages[affine->terms[t].source].pieces);
        if (t == 0)
            ciphertext_copy(w->context, ready->pieces, term, term->level);
        else
            ciphertext_add(w->context, ready->pieces, term);
    }
    ckks_rescale(w->evaluator, ready->pieces);
    ciphertext_add_plain(w->context, ready->pieces, &ready->constant);
}

static void run_product(FheServer *server, int index, const EvalKey *key) {
    const LayerWorkspace *w = &server->workspace;
    ReadyStage *ready = &server->stages[index];
    const Ciphertext *u = ready[-1].pieces;
    ciphertext_copy(w->context, ready->pieces, u, u->level);
    ciphertext_add_plain(w->context, ready->pieces, &ready->constant);
    ckks_multiply(w->evaluator, u, ready->pieces, &key->relinearization, ready->pieces);
    ckks_rescale(w->evaluator, ready->pieces);
}

/* A fresh encryption of zero keeps the reply's mask from being a function of the weights. */
static Status refresh(FheServer *server, const EvalKey *key, Ciphertext *result, Error *err) {
    const CkksContext *context = server->description->context;
    Ciphertext *zero = server->workspace.inputs;
    zero->level = 0;
    zero->scale = result->scale;
    for (size_t i = 0; i < context->slots; i++) server->slots[i] = 0;
    TRY(ckks_encrypt_public(context, &key->public_key, server->slots, zero, err));
    ciphertext_add(context, result, zero);
    return OK;
}

Status fhe_server_infer(FheServer *server, const EvalKey *key, const void *query, size_t size,
                        Buffer *reply, Error *err) {
    const CkksContext *context = server->description->context;
    Envelope envelope;
    ByteReader payload;
    TRY(envelope_open(query, size, FHE_QUERY, &envelope, &payload, err));
    TRY(envelope_match(&envelope, server->description, &key->id, err));
    for (int i = 0; i < server->stages[0].piece_count; i++)
        TRY(ckks_unpack_ciphertext(context, &payload, &server->stages[0].pieces[i], err));
    TRY(envelope_expect_end(&payload, err));

    for (int i = 1; i < server->plan.stage_count; i++)
        (server->plan.stages[i].kind == STAGE_PRODUCT ? run_product : run_linear)(server, i, key);
    Ciphertext *result = server->stages[server->plan.stage_count - 1].pieces;
    TRY(refresh(server, key, result, err));

    envelope.kind = FHE_REPLY;
    envelope_begin(reply);
    ckks_pack_ciphertext(context, result, NULL, reply);
    return envelope_end(&envelope, reply, err);
}

size_t fhe_query_bytes(const FheDescription *description) {
    const size_t piece = ckks_ciphertext_bytes(description->context, fhe_input_level(description));
    return ENVELOPE_BYTES + fhe_input_pieces(description) * piece;
}

size_t fhe_reply_bytes(const FheDescription *description) {
    return ENVELOPE_BYTES + ckks_ciphertext_bytes(description->context, 0);
}
