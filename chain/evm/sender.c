#include "chain/evm/sender.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "chain/evm/journal.h"
#include "chain/evm/keccak.h"

/* In looks at the node. A pool of nodes may show a nonce as used before it shows the receipt. */
enum { LOOKS_BETWEEN_BROADCASTS = 8, LOOKS_FOR_LATE_RECEIPT = 8 };
enum { LEAST_GAS = 21000, MARGIN_GAS = 60000 };

struct Sender {
    Rpc *rpc;
    const Account *account;
    SenderOptions options;
    Path journal_path;
    int lock_fd;
    bool is_locked, is_settled;
    TransactionJournal journal;
    Word hashes[JOURNAL_MAX_PRICES];
    Buffer raw; /* Signed at the latest price. */
};

typedef enum { FATE_PENDING, FATE_SUCCEEDED, FATE_REVERTED, FATE_DISPLACED } TransactionFate;

static Status open_files(Sender *s, Error *err) {
    Path lock;
    TRY(path_format(&s->journal_path, err, "%s/journal.json", s->options.dir));
    TRY(path_format(&lock, err, "%s/.lock", s->options.dir));
    s->lock_fd = open(lock.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return s->lock_fd >= 0 ? OK : error_errno(err, "%s: cannot open", lock.text);
}

Status sender_open(Rpc *rpc, const Account *account, const SenderOptions *options, Sender **out,
                   Error *err) {
    *out = NULL;
    Sender *s = malloc(sizeof *s);
    if (!s) return error_no_memory(err);
    *s = (Sender){rpc, account, *options};
    const Status status = open_files(s, err);
    if (status == OK)
        *out = s;
    else
        free(s);
    return status;
}

void sender_close(Sender *sender) {
    if (!sender) return;
    close(sender->lock_fd);
    buffer_free(&sender->journal.tx.data);
    buffer_free(&sender->raw);
    free(sender);
}

void sender_finish(Sender *sender) {
    if (!sender->is_locked) return;
    if (sender->is_settled) unlink(sender->journal_path.text);
    flock(sender->lock_fd, LOCK_UN);
    sender->is_locked = sender->is_settled = false;
}

/* Mined transactions only, so that a new one displaces any that was given up. */
static Status read_next_nonce(const Sender *s, uint64_t *nonce, Error *err) {
    return rpc_call_u64(s->rpc, "eth_getTransactionCount", rpc_json_latest(s->account->address),
                        nonce, err);
}

static Status read_gas_price(const Sender *s, uint64_t *price_wei, Error *err) {
    return rpc_call_u64(s->rpc, "eth_gasPrice", json_array(), price_wei, err);
}

/* Enough for a base fee's rise over one block, and for a node to take it as a replacement. */
static uint64_t with_margin(uint64_t price_wei) { return price_wei + DIV_UP(price_wei, 8); }

static Status sign_at_price(Sender *s, size_t index, Error *err) {
    s->journal.tx.gas_price_wei = s->journal.prices_wei[index];
    TRY(transaction_sign(&s->journal.tx, account_key(s->account), &s->raw, err));
    s->hashes[index] = keccak256(s->raw.data, s->raw.size);
    return OK;
}

static Status add_price(Sender *s, uint64_t price_wei, Error *err) {
    s->journal.prices_wei[s->journal.price_count++] = price_wei;
    s->is_settled = false;
    TRY(journal_write(s->journal_path.text, &s->journal, err));
    return sign_at_price(s, s->journal.price_count - 1, err);
}

static Status follow_gas_price(Sender *s, Error *err) {
    uint64_t market_wei;
    TRY(read_gas_price(s, &market_wei, err));
    if (market_wei <= s->journal.tx.gas_price_wei || s->journal.price_count == JOURNAL_MAX_PRICES ||
        with_margin(market_wei) > s->options.max_gas_price_wei)
        return OK;
    return add_price(s, with_margin(market_wei), err);
}

static Status parse_receipt(const json_t *json, Word hash, Receipt *receipt, TransactionFate *fate,
                            Error *err) {
    uint64_t succeeded, block;
    *receipt = (Receipt){hash};
    const char *created = rpc_field_text(json, "contractAddress");
    if (!rpc_field_u64(json, "status", &succeeded) || !rpc_field_u64(json, "blockNumber", &block) ||
        !rpc_field_u64(json, "gasUsed", &receipt->gas_used) ||
        (created && !hex_parse_exact(created, receipt->created.bytes, ADDRESS_BYTES)))
        return error_set(err, ERR_FORMAT, "the receipt of %s is malformed", word_hex(hash).text);
    *fate = succeeded ? FATE_SUCCEEDED : FATE_REVERTED;
    return OK;
}

static Status find_receipt(const Sender *s, Receipt *receipt, TransactionFate *fate, Error *err) {
    *fate = FATE_PENDING;
    for (size_t i = s->journal.price_count; *fate == FATE_PENDING && i-- > 0;) {
        json_t *json;
        TRY(rpc_call(s->rpc, "eth_getTransactionReceipt",
                     json_pack("[s]", word_hex(s->hashes[i]).text), &json, err));
        const bool is_mined =
            !json_is_null(json) && !json_is_null(json_object_get(json, "blockNumber"));
        const Status status = is_mined ? parse_receipt(json, s->hashes[i], receipt, fate, err) : OK;
        json_decref(json);
        TRY(status);
    }
    return OK;
}

/* The answer decides nothing: a lost one may hide a success, and "already known" is an error. */
static void broadcast(Sender *s, Error *last_answer) {
    json_t *result;
    json_t *params = json_pack("[o]", rpc_json_bytes(&s->raw));
    if (rpc_call_once(s->rpc, "eth_sendRawTransaction", params, &result, last_answer) == OK)
        last_answer->message[0] = '\0';
    json_decref(result);
}

static Status report_pending(const Sender *s, const Error *last_answer, Error *err) {
    return error_set(err, ERR_TIMEOUT,
                     "transaction %s is not mined after %g s%s%s; run the same command to carry on",
                     word_hex(s->hashes[s->journal.price_count - 1]).text, s->options.wait_s,
                     last_answer->message[0] ? ": " : "", last_answer->message);
}

static Status await_fate(Sender *s, Receipt *receipt, TransactionFate *fate, Error *err) {
    const double deadline_s = clock_now_s() + s->options.wait_s;
    Error last_answer = {0};
    for (int look = 0, looks_with_nonce_used = 0;; look++) {
        if (look % LOOKS_BETWEEN_BROADCASTS == 0) {
            if (look > 0) TRY(follow_gas_price(s, err));
            broadcast(s, &last_answer);
        }
        TRY(find_receipt(s, receipt, fate, err));
        if (*fate != FATE_PENDING) return OK;
        uint64_t next_nonce;
        TRY(read_next_nonce(s, &next_nonce, err));
        looks_with_nonce_used += next_nonce > s->journal.tx.nonce;
        if (looks_with_nonce_used > LOOKS_FOR_LATE_RECEIPT) {
            *fate = FATE_DISPLACED;
            return OK;
        }
        if (clock_now_s() > deadline_s) return report_pending(s, &last_answer, err);
        clock_sleep_s(look == 0 ? s->options.poll_s / 8 : s->options.poll_s);
    }
}

static Status node_knows_it(const Sender *s, bool *known, Error *err) {
    *known = false;
    for (size_t i = 0; i < s->journal.price_count && !*known; i++) {
        json_t *tx;
        TRY(rpc_call(s->rpc, "eth_getTransactionByHash",
                     json_pack("[s]", word_hex(s->hashes[i]).text), &tx, err));
        *known = !json_is_null(tx);
        json_decref(tx);
    }
    return OK;
}

/* One that nobody now wants and that the node has not heard of is left for the next to displace. */
static Status settle_journal(Sender *s, bool is_wanted, Receipt *receipt, TransactionFate *fate,
                             Error *err) {
    for (size_t i = 0; i < s->journal.price_count; i++) TRY(sign_at_price(s, i, err));
    TRY(find_receipt(s, receipt, fate, err));
    if (*fate != FATE_PENDING) return OK;
    uint64_t next_nonce;
    TRY(read_next_nonce(s, &next_nonce, err));
    if (next_nonce < s->journal.tx.nonce) return OK; /* The chain was started afresh. */
    if (!is_wanted) TRY(node_knows_it(s, &is_wanted, err));
    if (!is_wanted) return OK;
    log_info("Waiting for a transaction of an earlier run");
    return await_fate(s, receipt, fate, err);
}

Status sender_recover(Sender *sender, Word intent, Receipt *receipt, bool *found, Error *err) {
    *found = false;
    while (!sender->is_locked && flock(sender->lock_fd, LOCK_EX) != 0)
        if (errno != EINTR) return error_errno(err, "%s: cannot lock", sender->options.dir);
    sender->is_locked = true;
    if (sender->is_settled || !path_exists(sender->journal_path.text)) return OK;
    TRY(journal_read(sender->journal_path.text, &sender->journal, err));
    if (sender->journal.tx.chain_id != sender->options.chain_id)
        return error_set(err, ERR_FORMAT, "%s: it is of another chain", sender->journal_path.text);
    const bool is_wanted = !word_is_zero(intent) && word_equal(intent, sender->journal.intent);
    TransactionFate fate;
    TRY(settle_journal(sender, is_wanted, receipt, &fate, err));
    sender->is_settled = fate != FATE_PENDING;
    *found = is_wanted && fate == FATE_SUCCEEDED;
    return OK;
}

/* This is also where a contract's refusal shows, before it has cost anything. */
static Status estimate_gas(const Sender *s, const TransactionRequest *request, uint64_t *gas,
                           Error *err) {
    const WordText to = address_text(request->to);
    json_t *params =
        json_pack("[{s:s, s:s*, s:s, s:o}]", "from", address_text(s->account->address).text, "to",
                  address_is_zero(request->to) ? NULL : to.text, "value",
                  word_quantity(request->value_wei).text, "data", rpc_json_bytes(request->data));
    TRY(rpc_call_u64(s->rpc, "eth_estimateGas", params, gas, err));
    if (*gas > UINT32_MAX) return error_set(err, ERR_FORMAT, "eth_estimateGas: it is too large");
    /* The state may change before the block, and what is not used is not paid for. */
    *gas += MARGIN_GAS + *gas / 8 + request->spare_gas;
    return OK;
}

static Status check_funds(const Sender *s, Word balance_wei, Word value_wei, uint64_t gas,
                          uint64_t price_wei, Error *err) {
    if (word_add_multiple(&value_wei, word_from_u64(price_wei), gas) &&
        word_compare(value_wei, balance_wei) <= 0)
        return OK;
    return error_set(err, ERR_LIMIT, "%s holds %s ether, and this needs at least %s",
                     address_text(s->account->address).text,
                     word_decimal(balance_wei, ETHER_DECIMALS).text,
                     word_decimal(value_wei, ETHER_DECIMALS).text);
}

static Status choose_price(const Sender *s, uint64_t *price_wei, Error *err) {
    TRY(read_gas_price(s, price_wei, err));
    if (*price_wei > s->options.max_gas_price_wei)
        return error_set(err, ERR_LIMIT, "gas costs %s gwei, which is over --max-gas-price",
                         word_decimal(word_from_u64(*price_wei), GWEI_DECIMALS).text);
    *price_wei = MIN(with_margin(*price_wei), s->options.max_gas_price_wei);
    return OK;
}

static Status enter_in_journal(Sender *s, const TransactionRequest *request, Error *err) {
    Transaction *tx = &s->journal.tx;
    uint64_t price_wei;
    Word balance_wei;
    TRY(choose_price(s, &price_wei, err));
    TRY(rpc_call_word(s->rpc, "eth_getBalance", rpc_json_latest(s->account->address), &balance_wei,
                      err));
    TRY(check_funds(s, balance_wei, request->value_wei, LEAST_GAS, price_wei, err));
    /* The nonce is read first: if a transaction that was given up is mined between the two, this
     * one is displaced instead of following it. */
    TRY(read_next_nonce(s, &tx->nonce, err));
    TRY(estimate_gas(s, request, &tx->gas, err));
    TRY(check_funds(s, balance_wei, request->value_wei, tx->gas, price_wei, err));
    tx->chain_id = s->options.chain_id;
    tx->to = request->to;
    tx->value_wei = request->value_wei;
    buffer_truncate(&tx->data, 0);
    buffer_append(&tx->data, buffer_text(request->data), request->data->size);
    s->journal.intent = request->intent;
    s->journal.price_count = 0;
    return add_price(s, price_wei, err);
}

Status sender_send(Sender *sender, const TransactionRequest *request, Receipt *receipt,
                   Error *err) {
    bool found = false;
    if (!sender->is_locked) TRY(sender_recover(sender, request->intent, receipt, &found, err));
    if (found) return OK;
    TransactionFate fate;
    TRY(enter_in_journal(sender, request, err));
    TRY(await_fate(sender, receipt, &fate, err));
    sender->is_settled = true;
    if (fate == FATE_SUCCEEDED) return OK;
    if (fate == FATE_REVERTED)
        return error_set(err, ERR_REFUSED, "the contract refused transaction %s in its block",
                         word_hex(receipt->hash).text);
    return error_set(err, ERR_REFUSED,
                     "another transaction of this account was mined in its place");
}
