#include "chain/client/deploy.h"

#include "base/log.h"
#include "chain/evm/keccak.h"

static Status create_directory(Session *s, Buffer *code, Address *directory, Error *err) {
    TRY(deployment_creation_code(&s->deployment, CONTRACT_DIRECTORY, code, err));
    const TransactionRequest request = {.data = code, .intent = keccak256(code->data, code->size)};
    TRY(session_send_request(s, &request, err));
    *directory = s->receipt.created;
    TRY(deployment_save(*directory, s->deployment_path.text, err));
    session_finish(s);
    return OK;
}

/* Leaves in the session's deployment what is installed already. */
static Status find_directory(Session *s, bool afresh, Buffer *code, Error *err) {
    Address directory;
    TRY(deployment_load(s->deployment_path.text, &directory, err));
    if (!afresh && !address_is_zero(directory)) {
        TRY(session_settle(s, err));
        const Status status = deployment_look_up(s->rpc, directory, &s->deployment, err);
        if (status != ERR_FORMAT) return status;
    }
    TRY(create_directory(s, code, &directory, err));
    s->deployment = (Deployment){.at[CONTRACT_DIRECTORY] = directory};
    return OK;
}

static Status install_parts(Session *s, Buffer *code, Error *err) {
    Deployment expected;
    TRY(deployment_expect(s->deployment.at[CONTRACT_DIRECTORY], &expected, err));
    for (Contract part = 0; part < CONTRACT_DIRECTORY; part++) {
        if (address_equal(s->deployment.at[part], expected.at[part])) continue;
        if (!address_is_zero(s->deployment.at[part]))
            return error_set(err, ERR_FORMAT,
                             "%s names other contracts than this plykiln's; pass --force to deploy "
                             "afresh",
                             s->deployment_path.text);
        TRY(deployment_creation_code(&expected, part, code, err));
        const ContractCall call = {CONTRACT_DIRECTORY, "install(uint256,bytes)",
                                   ABI_ARGUMENTS(abi_u64(part), abi_bytes(code->data, code->size))};
        TRY(session_send(s, &call, err));
        log_info("Installed the %s contract", contract_name(part));
    }
    s->deployment = expected;
    return OK;
}

Status deploy_contracts(Session *s, bool afresh, Error *err) {
    Buffer code = {0};
    Status status = find_directory(s, afresh, &code, err);
    if (status == OK) status = install_parts(s, &code, err);
    buffer_free(&code);
    return status;
}
