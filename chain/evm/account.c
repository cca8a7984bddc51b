#include "chain/evm/account.h"

#include <ctype.h>
#include <sodium.h>

#include "base/file.h"
#include "base/private_file.h"
#include "chain/evm/curve.h"
#include "chain/evm/stored.h"

#define MAGIC "PLYKACCT"

/* The header, the address, any wrapping, and the key. */
enum {
    KEY_AT = STORED_HEADER_BYTES + ADDRESS_BYTES,
    PLAIN_BYTES = KEY_AT + WORD_BYTES,
    WRAPPED_BYTES = PLAIN_BYTES + SECRET_WRAPPING_BYTES,
};

static Status find_address(Account *account, Error *err) {
    Point public_key;
    if (!point_from_scalar(account_key(account), &public_key))
        return error_set(err, ERR_FORMAT, "the key is outside secp256k1's range");
    account->address = point_address(&public_key);
    return OK;
}

Status account_generate(Account *account, Error *err) {
    TRY(secret_bytes_create(WORD_BYTES, &account->key, err));
    scalar_random((Word *)account->key.bytes);
    return find_address(account, err);
}

Status account_import(SecretBytes text, Account *account, Error *err) {
    while (text.size > 0 && isspace(text.bytes[text.size - 1])) text.size--;
    const size_t prefix = text.size > 2 && memcmp(text.bytes, "0x", 2) == 0 ? 2 : 0;
    TRY(secret_bytes_create(WORD_BYTES, &account->key, err));
    if (text.size != prefix + 2 * WORD_BYTES ||
        sodium_hex2bin(account->key.bytes, WORD_BYTES, (const char *)text.bytes + prefix,
                       2 * WORD_BYTES, NULL, NULL, NULL) != 0)
        return error_set(err, ERR_FORMAT, "a key is 64 hexadecimal digits");
    return find_address(account, err);
}

void account_free(Account *account) { secret_bytes_free(&account->key); }

Status account_save(const Account *account, const char *dir, SecretBytes passphrase, Error *err) {
    Path path;
    SecretBytes file;
    TRY(path_format(&path, err, "%s/" ACCOUNT_FILE, dir));
    TRY(private_dir_make(dir, err));
    TRY(secret_bytes_create(passphrase.size > 0 ? WRAPPED_BYTES : PLAIN_BYTES, &file, err));
    memcpy(file.bytes + STORED_HEADER_BYTES, account->address.bytes, ADDRESS_BYTES);
    memcpy(file.bytes + file.size - WORD_BYTES, account->key.bytes, WORD_BYTES);
    Status status =
        passphrase.size > 0 ? secret_wrap(file.bytes + KEY_AT, WORD_BYTES, passphrase, err) : OK;
    if (status == OK) status = stored_secret_write(path.text, MAGIC, file, err);
    secret_bytes_free(&file);
    return status;
}

static Status read_file(const char *dir, SecretBytes *file, Address *address, Error *err) {
    Path path;
    TRY(path_format(&path, err, "%s/" ACCOUNT_FILE, dir));
    if (!path_exists(path.text))
        return error_set(err, ERR_IO, "%s: no account here; make one with `chain keys`", dir);
    TRY(private_dir_check(dir, err));
    TRY(stored_secret_read(path.text, MAGIC, WRAPPED_BYTES, file, err));
    if (file->size != PLAIN_BYTES && file->size != WRAPPED_BYTES)
        return error_set(err, ERR_FORMAT, "%s: it has the wrong length", path.text);
    memcpy(address->bytes, file->bytes + STORED_HEADER_BYTES, ADDRESS_BYTES);
    return OK;
}

Status account_read_address(const char *dir, Address *address, Error *err) {
    SecretBytes file = {0};
    const Status status = read_file(dir, &file, address, err);
    secret_bytes_free(&file);
    return status;
}

static Status take_key(SecretBytes file, const char *passphrase_file, Account *account,
                       Error *err) {
    const Address expected = account->address;
    TRY(secret_bytes_create(WORD_BYTES, &account->key, err));
    if (file.size == PLAIN_BYTES) {
        memcpy(account->key.bytes, file.bytes + KEY_AT, WORD_BYTES);
    } else {
        SecretBytes passphrase = {0};
        Status status = passphrase_recall(passphrase_file, &passphrase, err);
        if (status == OK)
            status = secret_unwrap(file.bytes + KEY_AT, passphrase, account->key, err);
        secret_bytes_free(&passphrase);
        TRY(status);
    }
    TRY(find_address(account, err));
    if (address_equal(account->address, expected)) return OK;
    return error_set(err, ERR_FORMAT, "it is damaged: the key does not give the address beside it");
}

Status account_open(const char *dir, const char *passphrase_file, Account *account, Error *err) {
    SecretBytes file = {0};
    Status status = read_file(dir, &file, &account->address, err);
    if (status == OK)
        status = error_prefix(err, take_key(file, passphrase_file, account, err),
                              "%s/" ACCOUNT_FILE, dir);
    secret_bytes_free(&file);
    return status;
}
