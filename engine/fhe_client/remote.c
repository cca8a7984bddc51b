#include "engine/fhe_client/remote.h"

#include <sodium.h>
#include <stdlib.h>

#include "engine/fhe/budget.h"
#include "engine/fhe/client.h"
#include "engine/fhe/server.h"
#include "engine/http/client.h"
#include "model/heads/targets.h"

enum { TIMEOUT_S = 300, SLOWEST_UPLOAD_KIB_PER_S = 256, HTTP_NOT_FOUND = 404 };

typedef struct {
    Evaluator evaluator;
    HttpClient *http;
    FheDescription *description;
    FheClient client;
    bool key_was_used;
    uint32_t decryptions; /* With this key. */
    Error refusal;        /* Of a reply, or "". It ends the session. */
    FheQuestion question;
    Prediction predictions[CELLS];
    Buffer query, reply;
} Remote;

void fhe_remote_forget_key(Evaluator *remote) {
    Remote *r = (Remote *)remote;
    if (r->key_was_used) fhe_client_free(&r->client);
    r->key_was_used = false;
    r->decryptions = 0;
}

Status fhe_remote_prepare(Evaluator *remote, Error *err) {
    Remote *r = (Remote *)remote;
    if (*r->refusal.message) return error_set(err, ERR_FORMAT, "%s", r->refusal.message);
    if (r->client.secret) return OK;
    Buffer file = {0};
    long code = 0;
    const size_t upload_s = eval_key_file_bytes(r->description) / (SLOWEST_UPLOAD_KIB_PER_S * KIB);
    const HttpCall call = {"/fhe/keys", &file, 64 * KIB, TIMEOUT_S + (int)upload_s};
    Status status = fhe_client_generate(r->description, &r->client, err);
    if (status == OK)
        status = eval_key_generate(r->description, r->client.secret, r->client.key_id, &file, err);
    if (status == OK) status = http_client_call(r->http, &call, &r->reply, &code, err);
    buffer_free(&file);
    if (status != OK) fhe_client_free(&r->client);
    return status;
}

/* Whether a reply passes can be made to depend on the key or on the position. So after one that
 * does not, the server hears nothing more: a new key or a second try would let it ask again. */
static Status read_reply(Remote *r, Error *err) {
    bool is_tied;
    Status status =
        fhe_client_check_reply(&r->client, &r->question, &r->query, &r->reply, &is_tied, err);
    if (status == OK)
        status = fhe_client_decrypt(&r->client, &r->question, r->reply.data, r->reply.size,
                                    r->predictions, err);
    if (status != OK || ++r->decryptions == fhe_budget(&r->description->context->parameters))
        fhe_remote_forget_key(&r->evaluator);
    if (status == OK) return OK;
    error_set(&r->refusal, status, "the server's reply was refused, which ends the session: %s",
              err->message);
    *err = r->refusal;
    return status;
}

static Status ask(Remote *r, long *code, Error *err) {
    const HttpCall call = {"/fhe/infer", &r->query, fhe_reply_bytes(r->description), TIMEOUT_S};
    TRY(fhe_remote_prepare(&r->evaluator, err));
    r->key_was_used = true;
    TRY(fhe_client_encrypt(&r->client, &r->question, &r->query, err));
    TRY(http_client_call(r->http, &call, &r->reply, code, err));
    return read_reply(r, err);
}

/* A search prints the value and the probabilities, so it gets them rounded. */
static void predict(const Remote *r, Prediction *out) {
    Rng unused = {0};
    const Answer answer = question_answer(r->description, &r->question, r->predictions, 0, &unused);
    if (model_info(r->description->model)->has_policy) {
        *out = r->predictions[0];
    } else {
        *out = (Prediction){1, {answer.move}, {1}};
        wdl_from_value(answer.value, out->wdl);
    }
    out->value = answer.value;
    for (int i = 0; i < 3; i++) out->wdl[i] = question_round(out->wdl[i]);
}

static Status evaluate(Evaluator *self, const Sample *positions, size_t count, Prediction *out,
                       Error *err) {
    Remote *r = (Remote *)self;
    for (size_t i = 0; i < count; i++) {
        long code = 0;
        TRY(question_from_sample(r->description, &positions[i], &r->question, err));
        Status status = ask(r, &code, err);
        if (status != OK && code == HTTP_NOT_FOUND) { /* The server has dropped the key. */
            fhe_remote_forget_key(self);
            status = ask(r, &code, err);
        }
        if (status == OK) predict(r, &out[i]);
        sodium_memzero(r->predictions, sizeof r->predictions);
        TRY(status);
    }
    return OK;
}

static int choose_move(const Evaluator *self, const Prediction *prediction, float temperature,
                       Rng *rng) {
    return model_choose_move(((const Remote *)self)->description->model, prediction, temperature,
                             rng);
}

static int centipawns(const Evaluator *self, float value) {
    return model_centipawns(((const Remote *)self)->description->model, value);
}

static void close_remote(Evaluator *self) {
    Remote *r = (Remote *)self;
    fhe_client_free(&r->client);
    fhe_description_free(r->description);
    http_client_close(r->http);
    buffer_free(&r->query);
    buffer_free(&r->reply);
    free(r);
}

static Status fetch_description(Remote *r, const char *url, Error *err) {
    long code = 0;
    const HttpCall call = {"/fhe/net", NULL, FHE_DESCRIPTION_MAX_BYTES, TIMEOUT_S};
    TRY(http_client_open(url, &r->http, err));
    TRY(http_client_call(r->http, &call, &r->reply, &code, err));
    json_t *json = json_loadb(buffer_text(&r->reply), r->reply.size, 0, NULL);
    const Status status = fhe_description_from_json(json, url, &r->description, err);
    json_decref(json);
    return status;
}

Status fhe_remote_open(const char *url, Evaluator **out, Error *err) {
    *out = NULL;
    Remote *r = calloc(1, sizeof *r);
    if (!r) return error_no_memory(err);
    r->evaluator = (Evaluator){evaluate, choose_move, centipawns, close_remote};
    const Status status = fetch_description(r, url, err);
    if (status != OK) {
        close_remote(&r->evaluator);
        return status;
    }
    r->evaluator.info = *model_info(r->description->model);
    r->evaluator.info.has_policy = true; /* A value net's best successor stands in for one. */
    *out = &r->evaluator;
    return OK;
}
