#include "engine/fhe/secret_file.h"

enum { FORM_PLAIN = 0, FORM_WRAPPED = 1 };

size_t secret_file_limit(const FheDescription *description) {
    return ENVELOPE_BYTES + 1 + SECRET_WRAPPING_BYTES + description->context->degree;
}

Status secret_file_write(const FheClient *client, SecretBytes passphrase, SecretBytes *file,
                         Error *err) {
    const CkksContext *context = client->description->context;
    const size_t wrapping = passphrase.size > 0 ? SECRET_WRAPPING_BYTES : 0;
    TRY(secret_bytes_create(ENVELOPE_BYTES + 1 + wrapping + context->degree, file, err));
    uint8_t *payload = file->bytes + ENVELOPE_HEADER_BYTES;
    payload[0] = wrapping ? FORM_WRAPPED : FORM_PLAIN;
    secret_key_export(context, client->secret, payload + 1 + wrapping);
    if (wrapping) TRY(secret_wrap(payload + 1, context->degree, passphrase, err));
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

Status secret_file_parse(SecretBytes file, SecretBytes passphrase, FheClient *client, Error *err) {
    const CkksContext *context = client->description->context;
    Envelope envelope;
    ByteReader payload;
    uint8_t form = 0;
    TRY(envelope_open(file.bytes, file.size, FHE_SECRET_KEY, &envelope, &payload, err));
    TRY(envelope_match(&envelope, client->description, NULL, err));
    TRY(byte_reader_take(&payload, &form, 1, err));
    if (form > FORM_WRAPPED || payload.left != context->degree + (form ? SECRET_WRAPPING_BYTES : 0))
        return error_set(err, ERR_FORMAT, "the key has the wrong form or length");
    client->key_id = envelope.key_id;
    if (form == FORM_PLAIN) return secret_key_import(context, payload.at, &client->secret, err);
    SecretBytes plain;
    TRY(secret_bytes_create(context->degree, &plain, err));
    Status status = secret_unwrap(payload.at, passphrase, plain, err);
    if (status == OK) status = secret_key_import(context, plain.bytes, &client->secret, err);
    secret_bytes_free(&plain);
    return status;
}
