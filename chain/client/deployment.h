/* deployment.h: the compiled contracts that are built in, and where they stand on a chain. */
#pragma once
#include "chain/evm/rpc.h"

/* The directory installs the others, in this order. */
typedef enum {
    CONTRACT_RULES,
    CONTRACT_VERIFIER,
    CONTRACT_GAMES,
    CONTRACT_TOURNAMENTS,
    CONTRACT_TEAMS,
    CONTRACT_DIRECTORY,
    CONTRACT_COUNT,
} Contract;

typedef struct {
    Address at[CONTRACT_COUNT];
} Deployment;

const char *contract_name(Contract contract); /* In lower case. */
/* The name of the contract's error, as words. For RpcOptions. */
bool contract_explain_refusal(const Buffer *data, Buffer *words);

/* Where the built-in contracts stand once that directory has installed them. Each address is a hash
 * of the contract's creation code, so no other code can be there. */
MUST_CHECK Status deployment_expect(Address directory, Deployment *out, Error *err);
/* Where the directory says that they stand: zero for one that is not installed. ERR_FORMAT if no
 * directory is there. */
MUST_CHECK Status deployment_look_up(Rpc *rpc, Address directory, Deployment *out, Error *err);
/* Fails unless the look-up gave what is expected, and every contract is there. */
MUST_CHECK Status deployment_check(Rpc *rpc, const Deployment *deployment, Error *err);
/* Replaces out's contents with what creates the contract beside those before it. */
MUST_CHECK Status deployment_creation_code(const Deployment *deployment, Contract contract,
                                           Buffer *out, Error *err);

MUST_CHECK Status deployment_save(Address directory, const char *path, Error *err);
/* With no such file the address is zero. */
MUST_CHECK Status deployment_load(const char *path, Address *directory, Error *err);
json_t *deployment_json(const Deployment *deployment);
