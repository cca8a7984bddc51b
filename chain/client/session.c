#include "chain/client/session.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/private_file.h"

enum { FIRST_PAUSE_FRACTION = 16 };

static Status connect_to_chain(Session *s, Error *err) {
    const SessionOptions *o = &s->options;
    const RpcOptions options = {o->rpc_url, o->rpc_timeout_s, o->retries, contract_explain_refusal};
    uint64_t chain_id;
    TRY(rpc_open(&options, &s->rpc, err));
    TRY(rpc_call_u64(s->rpc, "eth_chainId", json_array(), &chain_id, err));
    if (o->chain_id != 0 && o->chain_id != chain_id)
        return error_set(err, ERR_FORMAT, "the node is on chain %" PRIu64 ", not %" PRIu64,
                         chain_id, o->chain_id);
    s->options.chain_id = chain_id;
    TRY(path_format(&s->dir, err, "%s/chain-%" PRIu64, o->keys_dir, chain_id));
    return path_format(&s->deployment_path, err, "%s/deployment.json", s->dir.text);
}

static Status open_account(Session *s, SessionUse use, Error *err) {
    const SessionOptions *o = &s->options;
    if (use == SESSION_READS) {
        Path path;
        TRY(path_format(&path, err, "%s/" ACCOUNT_FILE, o->keys_dir));
        if (!path_exists(path.text)) return OK;
        return account_read_address(o->keys_dir, &s->account.address, err);
    }
    TRY(session_unlock(s, err));
    TRY(private_dir_make(s->dir.text, err));
    const SenderOptions options = {s->dir.text, o->chain_id, o->max_gas_price_wei, o->wait_s,
                                   o->poll_s};
    return sender_open(s->rpc, &s->account, &options, &s->sender, err);
}

static Status find_contracts(Session *s, SessionUse use, Error *err) {
    Address saved;
    TRY(deployment_load(s->deployment_path.text, &saved, err));
    const Address directory = address_is_zero(s->options.directory) ? saved : s->options.directory;
    if (address_is_zero(directory))
        return error_set(err, ERR_USAGE,
                         "no contracts are known on chain %" PRIu64
                         "; pass --contract, or run `chain deploy`",
                         s->options.chain_id);
    TRY(deployment_look_up(s->rpc, directory, &s->deployment, err));
    if (use == SESSION_READS || s->options.trusts_directory) return OK;
    TRY(error_prefix(err, deployment_check(s->rpc, &s->deployment, err), "%s",
                     address_text(directory).text));
    if (address_equal(saved, directory)) return OK;
    return deployment_save(directory, s->deployment_path.text, err);
}

Status session_open(Session *s, const SessionOptions *options, SessionUse use, Error *err) {
    *s = (Session){*options};
    TRY(connect_to_chain(s, err));
    TRY(open_account(s, use, err));
    return use == SESSION_DEPLOYS ? OK : find_contracts(s, use, err);
}

void session_finish(Session *s) {
    if (s->unfinished_creation.text[0]) unlink(s->unfinished_creation.text);
    s->unfinished_creation.text[0] = '\0';
    if (s->sender) sender_finish(s->sender);
}

void session_close(Session *s) {
    sender_close(s->sender);
    rpc_close(s->rpc);
    account_free(&s->account);
    buffer_free(&s->call);
    buffer_free(&s->reply);
}

Status session_unlock(Session *s, Error *err) {
    if (s->account.key.bytes) return OK;
    return account_open(s->options.keys_dir, s->options.passphrase_file, &s->account, err);
}

static void count_receipt(Session *s) {
    s->transactions++;
    s->gas_used += s->receipt.gas_used;
    s->pause_s = 0;
    s->reverts = 0;
}

Status session_recover(Session *s, Word intent, bool *found, Error *err) {
    TRY(sender_recover(s->sender, intent, &s->receipt, found, err));
    if (*found) count_receipt(s);
    return OK;
}

Status session_settle(Session *s, Error *err) {
    bool found;
    const Status status = session_recover(s, (Word){0}, &found, err);
    sender_finish(s->sender);
    return status;
}

static Status encode(Session *s, const ContractCall *call, Error *err) {
    buffer_truncate(&s->call, 0);
    abi_put_call(&s->call, call->signature, call->arguments);
    return buffer_status(&s->call, err);
}

static Status name_the_call(const ContractCall *call, Status status, Error *err) {
    return error_prefix(err, status, "%.*s", (int)strcspn(call->signature, "("), call->signature);
}

Status session_view(Session *s, const ContractCall *call, AbiReader *reader, Error *err) {
    TRY(encode(s, call, err));
    const Address to = s->deployment.at[call->contract];
    TRY(name_the_call(call, rpc_view(s->rpc, to, &s->call, &s->reply, err), err));
    *reader = abi_reader(&s->reply);
    return OK;
}

Status session_view_addresses(Session *s, const ContractCall *call, Address *list, size_t max_count,
                              size_t *count, Error *err) {
    AbiReader reader;
    TRY(session_view(s, call, &reader, err));
    AbiReader items = abi_read_array(&reader, max_count, count);
    for (size_t i = 0; i < *count; i++) list[i] = abi_read_address(&items);
    return session_check_reader(&items, call->signature, err);
}

Status session_check_reader(const AbiReader *reader, const char *what, Error *err) {
    if (!reader->failed) return OK;
    return error_set(err, ERR_NODE, "%s: the node's answer is cut short or out of range", what);
}

Status session_send_request(Session *s, const TransactionRequest *request, Error *err) {
    TransactionRequest sent = *request;
    sent.is_watched |= s->is_unattended;
    const Status status = sender_send(s->sender, &sent, &s->receipt, err);
    if (status == OK) count_receipt(s);
    s->reverts += status == ERR_REFUSED && s->receipt.is_reverted;
    if (word_is_zero(request->intent)) sender_finish(s->sender);
    return status;
}

Status session_send(Session *s, const ContractCall *call, Error *err) {
    TRY(encode(s, call, err));
    const TransactionRequest request = {s->deployment.at[call->contract], call->value_wei, &s->call,
                                        call->intent, call->spare_gas};
    return name_the_call(call, session_send_request(s, &request, err), err);
}

Status session_try(Session *s, const ContractCall *call, bool *done, Error *err) {
    const Status status = session_send(s, call, err);
    *done = status == OK;
    return status == ERR_REFUSED ? OK : status;
}

void session_pause(Session *s) {
    const double poll_s = s->options.poll_s;
    s->pause_s = CLAMP(2 * s->pause_s, poll_s / FIRST_PAUSE_FRACTION, poll_s);
    clock_sleep_s(s->pause_s);
}
