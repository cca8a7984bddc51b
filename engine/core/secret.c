#include "engine/core/secret.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

/* Argon2id's costs are fixed, so that a file cannot ask for more. */
enum { ARGON_PASSES = 3, ARGON_MEMORY_MIB = 256 };
enum {
    SALT_BYTES = crypto_pwhash_SALTBYTES,
    NONCE_BYTES = crypto_secretbox_NONCEBYTES,
};
_Static_assert(SECRET_WRAPPING_BYTES == SALT_BYTES + NONCE_BYTES + crypto_secretbox_MACBYTES,
               "the wrapping is part of stored formats");

Status secret_bytes_create(size_t size, SecretBytes *out, Error *err) {
    *out = (SecretBytes){sodium_init() < 0 ? NULL : sodium_malloc(size), size};
    if (out->bytes) return OK;
    out->size = 0;
    return error_no_memory(err);
}

void secret_bytes_free(SecretBytes *secret) {
    sodium_free(secret->bytes);
    *secret = (SecretBytes){0};
}

enum { PASSPHRASE_MAX_BYTES = 1024 };

static Status ask_terminal(const char *prompt, SecretBytes *passphrase, Error *err) {
    char *typed = getpass(prompt);
    if (!typed) return error_errno(err, "cannot read a passphrase");
    const size_t length = strlen(typed);
    const Status status = secret_bytes_create(length, passphrase, err);
    if (status == OK) memcpy(passphrase->bytes, typed, length);
    sodium_memzero(typed, length);
    return status;
}

static Status read_passphrase_file(const char *path, SecretBytes *passphrase, Error *err) {
    TRY(secret_bytes_create(PASSPHRASE_MAX_BYTES + 1, passphrase, err));
    const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return error_errno(err, "%s: cannot open", path);
    uint8_t *bytes = passphrase->bytes;
    size_t length = 0;
    while (length <= PASSPHRASE_MAX_BYTES && read(fd, bytes + length, 1) == 1 &&
           bytes[length] != '\n')
        length++;
    close(fd);
    if (length > 0 && bytes[length - 1] == '\r') length--;
    passphrase->size = length;
    if (length > 0 && length <= PASSPHRASE_MAX_BYTES) return OK;
    return error_set(err, ERR_FORMAT, "%s: its first line must hold a secret of 1 to %d bytes",
                     path, PASSPHRASE_MAX_BYTES);
}

Status passphrase_choose(const char *file, bool ask, SecretBytes *passphrase, Error *err) {
    if (file) return read_passphrase_file(file, passphrase, err);
    if (!ask) return OK;
    SecretBytes again = {0};
    Status status = ask_terminal("Passphrase: ", passphrase, err);
    if (status == OK) status = ask_terminal("The same again: ", &again, err);
    if (status == OK && (again.size == 0 || again.size != passphrase->size ||
                         sodium_memcmp(again.bytes, passphrase->bytes, again.size) != 0))
        status = error_set(err, ERR_FORMAT, "the passphrases are empty or differ");
    secret_bytes_free(&again);
    return status;
}

Status passphrase_recall(const char *file, SecretBytes *passphrase, Error *err) {
    if (file) return read_passphrase_file(file, passphrase, err);
    return isatty(STDIN_FILENO) ? ask_terminal("Passphrase: ", passphrase, err) : OK;
}

static Status stretch(SecretBytes passphrase, const uint8_t *salt,
                      uint8_t key[crypto_secretbox_KEYBYTES], Error *err) {
    return crypto_pwhash(key, crypto_secretbox_KEYBYTES, (const char *)passphrase.bytes,
                         passphrase.size, salt, ARGON_PASSES, ARGON_MEMORY_MIB * MIB,
                         crypto_pwhash_ALG_ARGON2ID13) == 0
               ? OK
               : error_no_memory(err);
}

Status secret_wrap(uint8_t *wrapping, size_t secret_bytes, SecretBytes passphrase, Error *err) {
    uint8_t key[crypto_secretbox_KEYBYTES];
    randombytes_buf(wrapping, SALT_BYTES + NONCE_BYTES);
    TRY(stretch(passphrase, wrapping, key, err));
    crypto_secretbox_easy(wrapping + SALT_BYTES + NONCE_BYTES, wrapping + SECRET_WRAPPING_BYTES,
                          secret_bytes, wrapping + SALT_BYTES, key);
    sodium_memzero(key, sizeof key);
    return OK;
}

Status secret_unwrap(const uint8_t *wrapping, SecretBytes passphrase, SecretBytes plain,
                     Error *err) {
    if (passphrase.size == 0)
        return error_set(err, ERR_FORMAT, "it is locked with a passphrase; pass --passphrase-file");
    uint8_t key[crypto_secretbox_KEYBYTES];
    TRY(stretch(passphrase, wrapping, key, err));
    const int refused = crypto_secretbox_open_easy(plain.bytes, wrapping + SALT_BYTES + NONCE_BYTES,
                                                   crypto_secretbox_MACBYTES + plain.size,
                                                   wrapping + SALT_BYTES, key);
    sodium_memzero(key, sizeof key);
    return refused ? error_set(err, ERR_FORMAT, "the passphrase is wrong") : OK;
}
