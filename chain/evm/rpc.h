/* rpc.h: JSON-RPC to one node. Every call is safe to repeat, so failures are retried. */
#pragma once
#include "base/json.h"
#include "chain/evm/word.h"

typedef struct Rpc Rpc;

typedef struct {
    const char *url;
    int timeout_s, retries;
    /* Puts into words the data of a contract's refusal. False if it cannot. May be NULL. */
    bool (*explain_refusal)(const Buffer *data, Buffer *words);
} RpcOptions;

MUST_CHECK Status rpc_open(const RpcOptions *options, Rpc **out, Error *err);
void rpc_close(Rpc *rpc); /* Accepts NULL. */

/* A contract's refusal, which is never retried, has this status and nothing else here does. */
#define ERR_REFUSED ERR_UNSUPPORTED
/* A failure that waiting may cure: the node is down, behind or confused, or gas is dear. */
#define ERR_NODE ERR_TIMEOUT

/* Takes `params`. The caller releases *result, which may be JSON's null. */
MUST_CHECK Status rpc_call(Rpc *rpc, const char *method, json_t *params, json_t **result,
                           Error *err);
/* The same, but where the node understands the request and says no, it sets *is_declined and fails
 * at once, for a caller that can ask in another way. */
MUST_CHECK Status rpc_ask(Rpc *rpc, const char *method, json_t *params, json_t **result,
                          bool *is_declined, Error *err);
/* rpc_call without retries. */
MUST_CHECK Status rpc_call_once(Rpc *rpc, const char *method, json_t *params, json_t **result,
                                Error *err);

/* For results that are a number, or bytes. */
MUST_CHECK Status rpc_call_word(Rpc *rpc, const char *method, json_t *params, Word *out,
                                Error *err);
MUST_CHECK Status rpc_call_u64(Rpc *rpc, const char *method, json_t *params, uint64_t *out,
                               Error *err);
MUST_CHECK Status rpc_call_bytes(Rpc *rpc, const char *method, json_t *params, Buffer *out,
                                 Error *err);

/* Calls a contract at the latest block, without a transaction. `out` may be `data`. */
MUST_CHECK Status rpc_view(Rpc *rpc, Address to, const Buffer *data, Buffer *out, Error *err);

/* Values as JSON-RPC writes them, and fields of its objects. */
json_t *rpc_json_latest(Address address); /* The parameters of a question about its state now. */
json_t *rpc_json_bytes(const Buffer *bytes);
static inline json_t *rpc_json_u64(uint64_t value) {
    return json_string(word_quantity(word_from_u64(value)).text);
}
static inline const char *rpc_field_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}
MUST_CHECK bool rpc_field_u64(const json_t *object, const char *key, uint64_t *out);
