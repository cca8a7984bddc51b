/* account.h: the key that signs transactions, kept in DIR/account.key. */
#pragma once
#include "chain/evm/word.h"
#include "engine/core/secret.h"

#define ACCOUNT_FILE "account.key"

typedef struct {
    Address address;
    SecretBytes key;
} Account;

static inline const Word *account_key(const Account *a) { return (const Word *)a->key.bytes; }

/* Free the account even if these fail. */
MUST_CHECK Status account_generate(Account *account, Error *err);
/* From 64 hexadecimal digits, with or without 0x, as wallets export them. */
MUST_CHECK Status account_import(SecretBytes text, Account *account, Error *err);
MUST_CHECK Status account_open(const char *dir, const char *passphrase_file, Account *account,
                               Error *err);
void account_free(Account *account); /* Accepts a zeroed one. */

/* An empty passphrase leaves the key unwrapped. */
MUST_CHECK Status account_save(const Account *account, const char *dir, SecretBytes passphrase,
                               Error *err);
/* Needs no passphrase. */
MUST_CHECK Status account_read_address(const char *dir, Address *address, Error *err);
