/* sender.h: gets an account's transactions mined, each at most once, whatever the node does and
 * whenever the process dies.
 *
 * A transaction goes into the journal before it is broadcast, and keeps its nonce until that nonce
 * is used. The account is locked against other processes from sender_recover or sender_send until
 * sender_finish or sender_close. */
#pragma once
#include "chain/evm/account.h"
#include "chain/evm/rpc.h"

typedef struct Sender Sender;

/* A block is taken to stand once this many are on top of it, or after this many looks at a chain
 * that has stopped. By default the looks outlast two of Ethereum's slots. */
enum { CONFIRMATIONS = 2, LOOKS_FOR_CONFIRMATION = 13 };

typedef struct {
    const char *dir; /* For the journal and the lock: one folder for each account and chain. */
    uint64_t chain_id, max_gas_price_wei;
    double wait_s, poll_s; /* How long to wait for a transaction, and how often to look. */
} SenderOptions;

typedef struct {
    Address to; /* Zero creates a contract. */
    Word value_wei;
    const Buffer *data;
    Word intent;        /* See sender_recover. */
    uint64_t spare_gas; /* For work that others' transactions may add before the block. */
    bool is_watched;    /* The caller would notice a reorganisation, so one block is enough. */
} TransactionRequest;

typedef struct {
    Word hash;
    uint64_t gas_used, block, index;
    Address created;
    bool is_reverted;
} Receipt;

/* The node, the account and the folder's name must outlive the sender. */
MUST_CHECK Status sender_open(Rpc *rpc, const Account *account, const SenderOptions *options,
                              Sender **out, Error *err);
void sender_close(Sender *sender); /* Accepts NULL. Keeps the journal. */

/* Settles what an earlier run left in the journal. If that had the same intent and succeeded, sets
 * *found and the receipt, and the caller must not send it again. Call it before reading the state
 * that a transaction will be built from. */
MUST_CHECK Status sender_recover(Sender *sender, Word intent, Receipt *receipt, bool *found,
                                 Error *err);
/* ERR_REFUSED: the call had no effect and never will. After any other failure it may yet be mined,
 * and is in the journal if so. */
MUST_CHECK Status sender_send(Sender *sender, const TransactionRequest *request, Receipt *receipt,
                              Error *err);
/* Forgets a mined transaction, once the caller has reported or saved its result, and unlocks. */
void sender_finish(Sender *sender);
