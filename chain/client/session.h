/* session.h: one command's connection to a chain, its contracts and the user's account. */
#pragma once
#include "base/file.h"
#include "chain/client/deployment.h"
#include "chain/evm/abi.h"
#include "chain/evm/sender.h"

typedef struct {
    const char *rpc_url, *keys_dir, *passphrase_file;
    Address directory; /* Zero: the one that the account last used on this chain. */
    bool trusts_directory;
    uint64_t chain_id; /* 0: whatever the node says. */
    uint64_t max_gas_price_wei, log_blocks;
    int rpc_timeout_s, retries;
    double wait_s, poll_s;
} SessionOptions;

typedef enum {
    SESSION_READS,   /* Works without an account. */
    SESSION_SENDS,   /* Takes no contract whose code it has not checked. */
    SESSION_DEPLOYS, /* Looks for no contracts. */
} SessionUse;

typedef struct {
    uint64_t number, time_s;
    uint64_t evm_number; /* What contracts see as block.number. On Arbitrum, the L1 height. */
} ChainBlock;

typedef struct {
    SessionOptions options; /* With the chain id filled in. */
    Rpc *rpc;
    Deployment deployment;
    Path dir, deployment_path; /* The account's folder for this chain. */
    Account account;           /* A zero address if there is none. No key until it is unlocked. */
    Sender *sender;
    ChainBlock tip;  /* The latest, when it was last read. */
    Receipt receipt; /* Of the last transaction. */
    uint64_t transactions, gas_used;
    uint64_t wakes;        /* The transactions among those that only made a block. */
    int reverts;           /* Transactions that were paid for in vain, since one succeeded. */
    int64_t clock_skew_s;  /* The chain's time less this machine's, as far as is known. */
    uint64_t log_span;     /* Blocks that the node is thought to search at once. 0: the option's. */
    bool makes_own_blocks; /* As against one for each transaction, as far as has been seen. */
    bool is_unattended;    /* Under drive_to_the_end. */
    double
        needed_until_s; /* By clock_now_s: no clock of the account's can run later. 0: unknown. */
    Path unfinished_creation; /* See session_finish. */
    double pause_s;
    Buffer call, reply;
} Session;

typedef struct {
    Contract contract;
    const char *signature;
    AbiArguments arguments;
    Word value_wei;
    Word intent; /* Zero for a call that the chain's state shows as done. See sender_recover. */
    uint64_t spare_gas;
} ContractCall;

/* Close it even on failure. */
MUST_CHECK Status session_open(Session *s, const SessionOptions *options, SessionUse use,
                               Error *err);
/* Says that the result has reached the user, so the same command again is a new request. */
void session_finish(Session *s);
void session_close(Session *s);

/* Reads the account's key, if that has not been done. */
MUST_CHECK Status session_unlock(Session *s, Error *err);
/* sender_recover. The account stays locked until the next transaction or session_finish. */
MUST_CHECK Status session_recover(Session *s, Word intent, bool *found, Error *err);
/* Settles what an earlier run left, whatever it was for, and leaves the account unlocked. */
MUST_CHECK Status session_settle(Session *s, Error *err);

/* The reader lasts until the next view. */
MUST_CHECK Status session_view(Session *s, const ContractCall *call, AbiReader *reader, Error *err);
MUST_CHECK Status session_view_addresses(Session *s, const ContractCall *call, Address *list,
                                         size_t max_count, size_t *count, Error *err);
/* Fails if a read did. `what` names the call. */
MUST_CHECK Status session_check_reader(const AbiReader *reader, const char *what, Error *err);
/* With an intent, the account stays locked until session_finish. */
MUST_CHECK Status session_send(Session *s, const ContractCall *call, Error *err);
MUST_CHECK Status session_send_request(Session *s, const TransactionRequest *request, Error *err);
/* For a call that someone else may make first, or that may be early: a refusal is no failure. */
MUST_CHECK Status session_try(Session *s, const ContractCall *call, bool *done, Error *err);

/* Sleeps a little longer each time since the last transaction, up to the polling interval. */
void session_pause(Session *s);
