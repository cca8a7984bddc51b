#include "chain/evm/rpc.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "engine/http/client.h"

enum { REPLY_MAX_MIB = 16, HTTP_TIMEOUT = 408, HTTP_TOO_MANY = 429, EXECUTION_REVERTED = 3 };
static const double FIRST_PAUSE_S = 0.1, LONGEST_PAUSE_S = 8, LONGEST_RETRY_AFTER_S = 300;

struct Rpc {
    RpcOptions options;
    HttpClient *http;
    json_int_t last_id;
    Buffer request, reply;
    double quiet_until_s; /* By the node's Retry-After, which holds for every method. */
};

typedef enum {
    FAILURE_PASSING,  /* No answer, or a busy node. */
    FAILURE_DECLINED, /* An error object, which may or may not come again. */
    FAILURE_LASTING,  /* HTTP blames the request. */
} RpcFailure;

Status rpc_open(const RpcOptions *options, Rpc **out, Error *err) {
    *out = NULL;
    Rpc *rpc = calloc(1, sizeof *rpc);
    if (!rpc) return error_no_memory(err);
    rpc->options = *options;
    const Status status = http_client_open(options->url, &rpc->http, err);
    if (status == OK)
        *out = rpc;
    else
        free(rpc);
    return status;
}

void rpc_close(Rpc *rpc) {
    if (!rpc) return;
    http_client_close(rpc->http);
    buffer_free(&rpc->request);
    buffer_free(&rpc->reply);
    free(rpc);
}

static int append_text(const char *text, size_t size, void *buffer) {
    buffer_append(buffer, text, size);
    return 0;
}

static Status write_request(Rpc *rpc, const char *method, json_t *params, Error *err) {
    json_t *request = json_pack("{s:s, s:I, s:s, s:o}", "jsonrpc", "2.0", "id", ++rpc->last_id,
                                "method", method, "params", params);
    buffer_truncate(&rpc->request, 0);
    const int failed = json_dump_callback(request, append_text, &rpc->request, JSON_COMPACT);
    json_decref(request);
    return failed ? error_no_memory(err) : buffer_status(&rpc->request, err);
}

static Status report_node_error(const Rpc *rpc, const json_t *error, Error *err) {
    const char *message = rpc_field_text(error, "message");
    if (!message) message = "an error without a message";
    const bool refused = json_integer_value(json_object_get(error, "code")) == EXECUTION_REVERTED ||
                         strcasestr(message, "revert");
    /* Some nodes put the data one level down. */
    const char *hex = rpc_field_text(error, "data");
    if (!hex) hex = rpc_field_text(json_object_get(error, "data"), "data");
    Buffer data = {0}, words = {0};
    if (refused && rpc->options.explain_refusal && hex_parse(hex, &data) &&
        rpc->options.explain_refusal(&data, &words))
        message = buffer_text(&words);
    const Status status = error_set(err, refused ? ERR_REFUSED : ERR_NODE, "%s: %.300s",
                                    refused ? "the contract refused" : "the node said", message);
    buffer_free(&data);
    buffer_free(&words);
    /* The node's text must not steer a terminal. */
    for (char *at = err->message; *at; at++)
        if (*at < ' ' || *at > '~') *at = '?';
    return status;
}

/* Providers send error objects under any HTTP status, and they say more than it does. */
static Status read_reply(const Rpc *rpc, Status http_status, json_t **result, bool *has_error,
                         Error *err) {
    /* Some nodes copy a refusal's raw bytes into their message. */
    json_t *reply = json_loadb(buffer_text(&rpc->reply), rpc->reply.size, JSON_ALLOW_NUL, NULL);
    const json_t *error = json_object_get(reply, "error");
    const bool is_ours = json_integer_value(json_object_get(reply, "id")) == rpc->last_id;
    Status status = OK;
    *has_error = json_is_object(error);
    if (*has_error)
        status = report_node_error(rpc, error, err);
    else if (http_status != OK)
        status = ERR_NODE;
    else if (!is_ours || !(*result = json_incref(json_object_get(reply, "result"))))
        status = error_set(err, ERR_NODE, "the reply is not a JSON-RPC answer to the request");
    json_decref(reply);
    return status;
}

static void keep_quiet(const Rpc *rpc) {
    const double left_s = rpc->quiet_until_s - clock_now_s();
    if (left_s <= 0) return;
    log_info("Waiting %.0f s, as the node asked", left_s);
    clock_sleep_s(left_s);
}

static Status attempt(Rpc *rpc, json_t **result, RpcFailure *failure, Error *err) {
    const HttpCall call = {"", &rpc->request, REPLY_MAX_MIB * MIB, rpc->options.timeout_s, true};
    long code = 0;
    bool has_error;
    keep_quiet(rpc);
    const Status http_status = http_client_call(rpc->http, &call, &rpc->reply, &code, err);
    const Status status = read_reply(rpc, http_status, result, &has_error, err);
    if (status == OK) return OK;
    const double asked_s = http_client_retry_after_s(rpc->http);
    rpc->quiet_until_s = clock_now_s() + MIN(asked_s, LONGEST_RETRY_AFTER_S);
    if (asked_s > 0 || code == HTTP_TIMEOUT || code == HTTP_TOO_MANY)
        *failure = FAILURE_PASSING;
    else if (code / 100 == 4 || http_status == ERR_LIMIT)
        *failure = FAILURE_LASTING;
    else
        *failure = has_error ? FAILURE_DECLINED : FAILURE_PASSING;
    return status;
}

static Status call_with_retries(Rpc *rpc, const char *method, json_t *params, int retries,
                                json_t **result, bool *is_declined, Error *err) {
    *result = NULL;
    TRY(write_request(rpc, method, params, err));
    double pause_s = FIRST_PAUSE_S;
    for (int retry = 0;; retry++) {
        RpcFailure failure = FAILURE_PASSING;
        const Status status = attempt(rpc, result, &failure, err);
        if (status == OK || status == ERR_REFUSED) return status;
        error_prefix(err, status, "%s", method);
        if (is_declined && failure != FAILURE_PASSING) {
            *is_declined = true;
            return status;
        }
        if (failure == FAILURE_LASTING || retry == retries) return status;
        log_warning("%s; trying again", err->message);
        clock_sleep_s(pause_s);
        pause_s = MIN(2 * pause_s, LONGEST_PAUSE_S);
    }
}

Status rpc_call(Rpc *rpc, const char *method, json_t *params, json_t **result, Error *err) {
    return call_with_retries(rpc, method, params, rpc->options.retries, result, NULL, err);
}

Status rpc_ask(Rpc *rpc, const char *method, json_t *params, json_t **result, bool *is_declined,
               Error *err) {
    *is_declined = false;
    return call_with_retries(rpc, method, params, rpc->options.retries, result, is_declined, err);
}

Status rpc_call_once(Rpc *rpc, const char *method, json_t *params, json_t **result, Error *err) {
    return call_with_retries(rpc, method, params, 0, result, NULL, err);
}

Status rpc_call_word(Rpc *rpc, const char *method, json_t *params, Word *out, Error *err) {
    json_t *result;
    TRY(rpc_call(rpc, method, params, &result, err));
    const bool parsed = word_parse_quantity(json_string_value(result), out);
    json_decref(result);
    return parsed ? OK : error_set(err, ERR_NODE, "%s: the answer is not a number", method);
}

Status rpc_call_u64(Rpc *rpc, const char *method, json_t *params, uint64_t *out, Error *err) {
    Word word;
    TRY(rpc_call_word(rpc, method, params, &word, err));
    if (word_to_u64(word, out) && *out <= INT64_MAX) return OK;
    return error_set(err, ERR_NODE, "%s: the answer is too large", method);
}

Status rpc_call_bytes(Rpc *rpc, const char *method, json_t *params, Buffer *out, Error *err) {
    json_t *result;
    TRY(rpc_call(rpc, method, params, &result, err));
    const bool parsed = hex_parse(json_string_value(result), out);
    json_decref(result);
    TRY(buffer_status(out, err));
    return parsed ? OK : error_set(err, ERR_NODE, "%s: the answer is not bytes", method);
}

Status rpc_view(Rpc *rpc, Address to, const Buffer *data, Buffer *out, Error *err) {
    json_t *params = json_pack("[{s:s, s:o}, s]", "to", address_text(to).text, "data",
                               rpc_json_bytes(data), "latest");
    return rpc_call_bytes(rpc, "eth_call", params, out, err);
}

json_t *rpc_json_latest(Address address) {
    return json_pack("[s, s]", address_text(address).text, "latest");
}

json_t *rpc_json_bytes(const Buffer *bytes) {
    Buffer hex = {0};
    hex_append(&hex, buffer_text(bytes), bytes->size);
    json_t *json = hex.failed || bytes->failed ? NULL : json_stringn_nocheck(hex.data, hex.size);
    buffer_free(&hex);
    return json;
}

bool rpc_field_u64(const json_t *object, const char *key, uint64_t *out) {
    Word word;
    return word_parse_quantity(rpc_field_text(object, key), &word) && word_to_u64(word, out) &&
           *out <= INT64_MAX;
}
