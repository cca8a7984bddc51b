/* journal.h: an account's latest transaction, which is on disk before any node hears of it. */
#pragma once
#include "chain/evm/transaction.h"

enum { JOURNAL_MAX_PRICES = 16 };

typedef struct {
    Transaction tx;
    Word intent; /* Names what it is for, so that the same command again knows it as its own. */
    /* Every gas price that it was signed at, the latest last. At most one can be mined. */
    uint64_t prices_wei[JOURNAL_MAX_PRICES];
    size_t price_count;
} TransactionJournal;

MUST_CHECK Status journal_write(const char *path, const TransactionJournal *journal, Error *err);
/* `journal` is zeroed or was used before. */
MUST_CHECK Status journal_read(const char *path, TransactionJournal *journal, Error *err);
