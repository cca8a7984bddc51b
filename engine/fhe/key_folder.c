#include "engine/fhe/key_folder.h"

#include <string.h>

#include "base/file.h"
#include "base/private_file.h"
#include "engine/fhe/eval_key.h"

static Status write_key(const KeyFolder *folder, const char *name, const void *bytes, size_t size,
                        Error *err) {
    Path path;
    TRY(path_format(&path, err, "%s/%s", folder->dir, name));
    return private_file_write(path.text, bytes, size, err);
}

Status public_key_generate(const FheClient *client, Buffer *file, Error *err) {
    const FheDescription *description = client->description;
    const CkksContext *context = description->context;
    CkksKey key = {0};
    const Status made =
        ckks_make_public_key(context, client->secret, fhe_input_level(description), &key, err);
    envelope_begin(file);
    if (made == OK) ckks_pack_key(context, &key, file);
    ckks_key_free(&key);
    TRY(made);
    const Envelope envelope = envelope_for(description, FHE_PUBLIC_KEY, client->key_id);
    return envelope_end(&envelope, file, err);
}

static Status write_public_files(const KeyFolder *folder, const FheClient *client, Buffer *file,
                                 Error *err) {
    const FheDescription *description = client->description;
    TRY(eval_key_generate(description, client->secret, client->key_id, file, err));
    TRY(write_key(folder, "eval.key", file->data, file->size, err));

    TRY(public_key_generate(client, file, err));
    TRY(write_key(folder, "public.key", file->data, file->size, err));

    Path path;
    TRY(path_format(&path, err, "%s/net.json", folder->dir));
    return json_write_file(path.text, fhe_description_to_json(description), err);
}

Status key_folder_generate(const KeyFolder *folder, const FheDescription *description,
                           FheId *key_id, Error *err) {
    static const char *const names[] = {"secret.key", "public.key", "eval.key", "net.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Path path;
        TRY(path_format(&path, err, "%s/%s", folder->dir, names[i]));
        TRY(file_refuse_overwrite(path.text, folder->force, err));
    }
    SecretBytes passphrase = {0}, secret_file = {0};
    FheClient client = {0};
    Buffer file = {0};
    Status status =
        passphrase_choose(folder->passphrase_file, folder->ask_passphrase, &passphrase, err);
    if (status == OK) status = private_dir_make(folder->dir, err);
    if (status == OK) status = fhe_client_generate(description, &client, err);
    if (status == OK) status = secret_file_write(&client, passphrase, &secret_file, err);
    /* The secret goes last, so that a full disk cannot cost an older one that --force would
     * replace. */
    if (status == OK) status = write_public_files(folder, &client, &file, err);
    if (status == OK)
        status = write_key(folder, "secret.key", secret_file.bytes, secret_file.size, err);
    *key_id = client.key_id;
    buffer_free(&file);
    fhe_client_free(&client);
    secret_bytes_free(&secret_file);
    secret_bytes_free(&passphrase);
    return status;
}

static Status open_secret(const KeyFolder *folder, const char *path, FheClient *client,
                          Error *err) {
    SecretBytes file = {0}, passphrase = {0};
    TRY(private_dir_check(folder->dir, err));
    TRY(secret_bytes_create(secret_file_limit(client->description), &file, err));
    Status status = private_file_read(path, file.bytes, file.size, &file.size, err);
    if (status == OK && secret_file_is_wrapped(file))
        status = passphrase_recall(folder->passphrase_file, &passphrase, err);
    if (status == OK)
        status = error_prefix(err, secret_file_parse(file, passphrase, client, err), "%s", path);
    secret_bytes_free(&passphrase);
    secret_bytes_free(&file);
    return status;
}

Status public_key_parse(const void *file, size_t size, FheClient *client, Error *err) {
    const FheDescription *description = client->description;
    Envelope envelope;
    ByteReader payload;
    TRY(envelope_open(file, size, FHE_PUBLIC_KEY, &envelope, &payload, err));
    TRY(envelope_match(&envelope, description, NULL, err));
    client->key_id = envelope.key_id;
    TRY(ckks_unpack_key(description->context, &payload, fhe_input_level(description), 1,
                        &client->public_key, err));
    return envelope_expect_end(&payload, err);
}

static Status open_public(const char *path, FheClient *client, Error *err) {
    const FheDescription *description = client->description;
    const size_t limit =
        ENVELOPE_BYTES + ckks_key_bytes(description->context, fhe_input_level(description), 1);
    Buffer file = {0};
    Status status = file_read_all(path, limit, &file, err);
    if (status == OK)
        status = error_prefix(err, public_key_parse(file.data, file.size, client, err), "%s", path);
    buffer_free(&file);
    return status;
}

Status key_folder_open(const KeyFolder *folder, bool needs_secret, FheDescription **description,
                       FheClient *client, Error *err) {
    Path path;
    *description = NULL;
    *client = (FheClient){0};
    TRY(path_format(&path, err, "%s/net.json", folder->dir));
    TRY(fhe_description_read(path.text, description, err));
    client->description = *description;
    TRY(path_format(&path, err, "%s/secret.key", folder->dir));
    if (needs_secret || path_exists(path.text)) return open_secret(folder, path.text, client, err);
    TRY(path_format(&path, err, "%s/public.key", folder->dir));
    return open_public(path.text, client, err);
}
