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
#include "chain/evm/rejection.h"

/* In looks at the node. A pool of nodes may show a nonce as used before it shows the receipt. */
enum { LOOKS_BETWEEN_BROADCASTS = 8, LOOKS_FOR_LATE_RECEIPT = 8, LOOKS_FOR_OTHERS = 30 };
enum { LEAST_GAS = 21000, MARGIN_GAS = 60000 };

struct Sender {
    Rpc *rpc;
    const Account *account;
    SenderOptions options;
    Path journal_path;
    int lock_fd;
    bool is_locked, is_settled;
    bool is_indexing; /* So the node's last "no such transaction" proves nothing. */
    TransactionJournal journal;
    Word hashes[JOURNAL_MAX_PRICES];
    Buffer raw; /* Signed at the latest price. */
};

typedef enum {
    FATE_PENDING,
    FATE_SUCCEEDED,
    FATE_REVERTED,
    FATE_DISPLACED,
    FATE_REJECTED, /* By this node. It stays in the journal, since another may have it. */
} TransactionFate;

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

/* Signs it again if the market has passed its price, or whatever the market if `must`. */
static Status raise_price(Sender *s, bool must, bool *raised, Error *err) {
    uint64_t market_wei;
    TRY(read_gas_price(s, &market_wei, err));
    const uint64_t old_wei = s->journal.tx.gas_price_wei, most_wei = s->options.max_gas_price_wei;
    const uint64_t new_wei = MIN(with_margin(MAX(market_wei, old_wei)), most_wei);
    *raised = (must || market_wei > old_wei) && market_wei <= most_wei && new_wei > old_wei &&
              s->journal.price_count < JOURNAL_MAX_PRICES;
    return *raised ? add_price(s, new_wei, err) : OK;
}

/* geth answers with an error in place of null until its index has caught up with the chain. */
static Status look_up(Sender *s, const char *method, Word hash, json_t **json, Error *err) {
    bool is_declined;
    const WordText text = word_hex(hash);
    const Status status =
        rpc_ask(s->rpc, method, json_pack("[s]", text.text), json, &is_declined, err);
    s->is_indexing = is_declined && strstr(err->message, "indexing is in progress");
    if (!is_declined) return status;
    if (!s->is_indexing) return rpc_call(s->rpc, method, json_pack("[s]", text.text), json, err);
    *json = json_null();
    return OK;
}

static Status parse_receipt(const json_t *json, Word hash, Receipt *receipt, TransactionFate *fate,
                            Error *err) {
    uint64_t succeeded;
    *receipt = (Receipt){hash};
    const char *created = rpc_field_text(json, "contractAddress");
    if (!rpc_field_u64(json, "status", &succeeded) ||
        !rpc_field_u64(json, "blockNumber", &receipt->block) ||
        !rpc_field_u64(json, "gasUsed", &receipt->gas_used) ||
        (created && !hex_parse_exact(created, receipt->created.bytes, ADDRESS_BYTES)))
        return error_set(err, ERR_NODE, "the receipt of %s is malformed", word_hex(hash).text);
    if (!rpc_field_u64(json, "transactionIndex", &receipt->index)) receipt->index = 0;
    receipt->is_reverted = !succeeded;
    *fate = succeeded ? FATE_SUCCEEDED : FATE_REVERTED;
    return OK;
}

static Status find_receipt(Sender *s, Receipt *receipt, TransactionFate *fate, Error *err) {
    *fate = FATE_PENDING;
    for (size_t i = s->journal.price_count; *fate == FATE_PENDING && i-- > 0;) {
        json_t *json;
        TRY(look_up(s, "eth_getTransactionReceipt", s->hashes[i], &json, err));
        const bool is_mined =
            !json_is_null(json) && !json_is_null(json_object_get(json, "blockNumber"));
        const Status status = is_mined ? parse_receipt(json, s->hashes[i], receipt, fate, err) : OK;
        json_decref(json);
        TRY(status);
    }
    return OK;
}

static Status node_knows_it(Sender *s, bool *known, Error *err) {
    *known = false;
    for (size_t i = 0; i < s->journal.price_count && !*known; i++) {
        json_t *tx;
        TRY(look_up(s, "eth_getTransactionByHash", s->hashes[i], &tx, err));
        *known = !json_is_null(tx);
        json_decref(tx);
    }
    return OK;
}

/* A failure alone decides nothing: a lost answer may hide a success, and "already known" is one. */
static bool broadcast(Sender *s, Error *answer) {
    json_t *result;
    json_t *params = json_pack("[o]", rpc_json_bytes(&s->raw));
    const bool taken =
        rpc_call_once(s->rpc, "eth_sendRawTransaction", params, &result, answer) == OK;
    if (taken) answer->message[0] = '\0';
    json_decref(result);
    return taken;
}

/* After a failed broadcast of a transaction that is not mined. Sets *again if the next look should
 * broadcast it. */
static Status weigh_rejection(Sender *s, const Error *answer, bool *again, TransactionFate *fate,
                              Error *err) {
    bool known;
    TRY(node_knows_it(s, &known, err));
    const Rejection rejection = rejection_classify(answer->message);
    if (!known || rejection != REJECTION_UNCLEAR) log_warning("%s", answer->message);
    *again = !known && rejection == REJECTION_UNCLEAR;
    if (known || *again) return OK;
    if (rejection == REJECTION_TOO_CHEAP) TRY(raise_price(s, true, again, err));
    if (!*again) *fate = FATE_REJECTED;
    return OK;
}

static Status report_rejection(const Sender *s, const Error *answer, Error *err) {
    if (rejection_classify(answer->message) == REJECTION_LASTING)
        return error_set(err, ERR_LIMIT, "%s", answer->message);
    return error_set(err, ERR_NODE, "%s, at %s gwei; see --max-gas-price", answer->message,
                     word_decimal(word_from_u64(s->journal.tx.gas_price_wei), GWEI_DECIMALS).text);
}

static Status report_pending(const Sender *s, const Error *answer, Error *err) {
    return error_set(err, ERR_NODE,
                     "transaction %s is not mined after %g s%s%s; run the same command to carry on",
                     word_hex(s->hashes[s->journal.price_count - 1]).text, s->options.wait_s,
                     answer->message[0] ? ": " : "", answer->message);
}

/* `answer` is the node's to the last broadcast, if that failed. */
static Status await_fate(Sender *s, Receipt *receipt, TransactionFate *fate, Error *answer,
                         Error *err) {
    const double deadline_s = clock_now_s() + s->options.wait_s;
    bool is_due = true;
    for (int look = 0, looks_with_nonce_used = 0;; look++) {
        if (!is_due && look % LOOKS_BETWEEN_BROADCASTS == 0) {
            TRY(raise_price(s, false, &(bool){false}, err));
            is_due = true;
        }
        const bool has_failed = is_due && !broadcast(s, answer);
        is_due = false;
        TRY(find_receipt(s, receipt, fate, err));
        if (*fate != FATE_PENDING) return OK;
        uint64_t next_nonce;
        TRY(read_next_nonce(s, &next_nonce, err));
        const bool is_nonce_used = next_nonce > s->journal.tx.nonce;
        looks_with_nonce_used += is_nonce_used && !s->is_indexing;
        if (looks_with_nonce_used > LOOKS_FOR_LATE_RECEIPT) *fate = FATE_DISPLACED;
        if (has_failed && !is_nonce_used) TRY(weigh_rejection(s, answer, &is_due, fate, err));
        if (*fate != FATE_PENDING) return OK;
        if (clock_now_s() > deadline_s) return report_pending(s, answer, err);
        clock_sleep_s(look == 0 ? s->options.poll_s / 8 : s->options.poll_s);
    }
}

/* Makes the fate pending again if its block goes. One that is first in its block is taken to be on
 * a private chain that mines on demand, where no other block would come. */
static Status confirm(Sender *s, Receipt *receipt, TransactionFate *fate, Error *err) {
    for (int look = 0; receipt->index > 0 && look < LOOKS_FOR_CONFIRMATION; look++) {
        uint64_t tip;
        clock_sleep_s(look == 0 ? s->options.poll_s / 2 : s->options.poll_s);
        TRY(rpc_call_u64(s->rpc, "eth_blockNumber", json_array(), &tip, err));
        TRY(find_receipt(s, receipt, fate, err));
        if (*fate == FATE_PENDING || tip >= receipt->block + CONFIRMATIONS) break;
    }
    return OK;
}

/* One that the node rejects, or that nobody now wants and the node has not heard of, is left for
 * the next to displace. */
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
    return await_fate(s, receipt, fate, &(Error){0}, err);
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
    sender->is_settled = fate != FATE_PENDING && fate != FATE_REJECTED;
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
    if (*gas > UINT32_MAX) return error_set(err, ERR_NODE, "eth_estimateGas: it is too large");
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
        return error_set(err, ERR_NODE, "gas costs %s gwei, which is over --max-gas-price",
                         word_decimal(word_from_u64(*price_wei), GWEI_DECIMALS).text);
    *price_wei = MIN(with_margin(*price_wei), s->options.max_gas_price_wei);
    return OK;
}

/* A transaction that is in the pool and not in the journal came from a wallet, or from a block that
 * was reorganised away. Taking its nonce would cancel it, so it is given time to be mined. */
static Status choose_nonce(const Sender *s, uint64_t *nonce, Error *err) {
    uint64_t pooled = 0;
    if (s->is_settled || !path_exists(s->journal_path.text))
        TRY(rpc_call_u64(s->rpc, "eth_getTransactionCount",
                         json_pack("[s, s]", address_text(s->account->address).text, "pending"),
                         &pooled, err));
    for (int look = 0; look < LOOKS_FOR_OTHERS; look++) {
        TRY(read_next_nonce(s, nonce, err));
        if (*nonce >= pooled) return OK;
        if (look == 0) log_info("Waiting for another transaction of this account");
        clock_sleep_s(s->options.poll_s);
    }
    log_warning("another transaction of this account is stuck; taking its place");
    return read_next_nonce(s, nonce, err);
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
    TRY(choose_nonce(s, &tx->nonce, err));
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
    Error answer = {0};
    *receipt = (Receipt){0};
    TRY(enter_in_journal(sender, request, err));
    do {
        TRY(await_fate(sender, receipt, &fate, &answer, err));
        if (!request->is_watched && (fate == FATE_SUCCEEDED || fate == FATE_REVERTED))
            TRY(confirm(sender, receipt, &fate, err));
    } while (fate == FATE_PENDING);
    if (fate == FATE_REJECTED) return report_rejection(sender, &answer, err);
    sender->is_settled = true;
    if (fate == FATE_SUCCEEDED) return OK;
    if (fate == FATE_REVERTED)
        return error_set(err, ERR_REFUSED, "the contract refused transaction %s in its block",
                         word_hex(receipt->hash).text);
    return error_set(err, ERR_REFUSED,
                     "another transaction of this account was mined in its place");
}
