/* transaction.h: transactions as EIP-155 signs them: the one kind that every EVM chain takes. */
#pragma once
#include "chain/evm/word.h"

typedef struct {
    uint64_t chain_id, nonce, gas, gas_price_wei;
    Address to; /* Zero creates a contract. */
    Word value_wei;
    Buffer data;
} Transaction;

/* Replaces raw's contents. The same transaction and key always give the same bytes. */
MUST_CHECK Status transaction_sign(const Transaction *tx, const Word *secret_key, Buffer *raw,
                                   Error *err);
