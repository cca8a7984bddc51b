#include "engine/fhe/secret_file.h"

#include <sodium.h>

enum { FORM_PLAIN = 0, FORM_WRAPPED = 1 };

/* The form fixes Argon2id's costs, so that a file cannot ask for more. */
enum { ARGON_PASSES = 3, ARGON_MEMORY_MIB = 256 };
enum {
    SALT_BYTES = crypto_pwhash_SALTBYTES,
    NONCE_BYTES = crypto_secretbox_NONCEBYTES,
    WRAPPING_BYTES = SALT_BYTES + NONCE_BYTES + crypto_secretbox_MACBYTES,
};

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

size_t secret_file_limit(const FheDescription *description) {
    return ENVELOPE_BYTES + 1 + WRAPPING_BYTES + description->context->degree;
}

static Status stretch(SecretBytes passphrase, const uint8_t *salt,
                      uint8_t key[crypto_secretbox_KEYBYTES], Error *err) {
    return crypto_pwhash(key, crypto_secretbox_KEYBYTES, (const char *)passphrase.bytes,
                         passphrase.size, salt, ARGON_PASSES, ARGON_MEMORY_MIB * MIB,
                         crypto_pwhash_ALG_ARGON2ID13) == 0
               ? OK
               : error_no_memory(err);
}

/* In place: the plain key is at the end of the wrapping. */
static Status wrap(uint8_t *wrapping, size_t key_bytes, SecretBytes passphrase, Error *err) {
    uint8_t key[crypto_secretbox_KEYBYTES];
    randombytes_buf(wrapping, SALT_BYTES + NONCE_BYTES);
    TRY(stretch(passphrase, wrapping, key, err));
    crypto_secretbox_easy(wrapping + SALT_BYTES + NONCE_BYTES, wrapping + WRAPPING_BYTES, key_bytes,
                          wrapping + SALT_BYTES, key);
    sodium_memzero(key, sizeof key);
    return OK;
}

Status secret_file_write(const FheClient *client, SecretBytes passphrase, SecretBytes *file,
                         Error *err) {
    const CkksContext *context = client->description->context;
    const size_t wrapping = passphrase.size > 0 ? WRAPPING_BYTES : 0;
    TRY(secret_bytes_create(ENVELOPE_BYTES + 1 + wrapping + context->degree, file, err));
    uint8_t *payload = file->bytes + ENVELOPE_HEADER_BYTES;
    payload[0] = wrapping ? FORM_WRAPPED : FORM_PLAIN;
    secret_key_export(context, client->secret, payload + 1 + wrapping);
    if (wrapping) TRY(wrap(payload + 1, context->degree, passphrase, err));
    const Envelope envelope = envelope_for(client->description, FHE_SECRET_KEY, client->key_id);
    envelope_seal(&envelope, file->bytes, file->size);
    return OK;
}

bool secret_file_is_wrapped(SecretBytes file) {
    Envelope envelope;
    ByteReader payload;
    return envelope_open(file.bytes, file.size, FHE_SECRET_KEY, &envelope, &payload, NULL) == OK &&
           payload.left > 0 && payload.at[0] == FORM_WRAPPED;
}

static Status unwrap(const uint8_t *wrapping, SecretBytes passphrase, SecretBytes plain,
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

Status secret_file_parse(SecretBytes file, SecretBytes passphrase, FheClient *client, Error *err) {
    const CkksContext *context = client->description->context;
    Envelope envelope;
    ByteReader payload;
    uint8_t form = 0;
    TRY(envelope_open(file.bytes, file.size, FHE_SECRET_KEY, &envelope, &payload, err));
    TRY(envelope_match(&envelope, client->description, NULL, err));
    TRY(byte_reader_take(&payload, &form, 1, err));
    if (form > FORM_WRAPPED || payload.left != context->degree + (form ? WRAPPING_BYTES : 0))
        return error_set(err, ERR_FORMAT, "the key has the wrong form or length");
    client->key_id = envelope.key_id;
    if (form == FORM_PLAIN) return secret_key_import(context, payload.at, &client->secret, err);
    SecretBytes plain;
    TRY(secret_bytes_create(context->degree, &plain, err));
    Status status = unwrap(payload.at, passphrase, plain, err);
    if (status == OK) status = secret_key_import(context, plain.bytes, &client->secret, err);
    secret_bytes_free(&plain);
    return status;
}
