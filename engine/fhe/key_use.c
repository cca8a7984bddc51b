#include "engine/fhe/key_use.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/private_file.h"
#include "engine/fhe/budget.h"
#include "engine/fhe/secret_file.h"

/* In the envelope's tag, which is zeros in a key that has not been used. */
enum { AT_DECRYPTIONS = 0, AT_HAS_ASKED = 4, AT_HAS_REFUSED = 5 };

static Status apply(Envelope *envelope, KeyUse use, Error *err) {
    uint8_t *record = envelope->tag;
    const uint32_t budget = fhe_budget(&envelope->parameters);
    const uint32_t decryptions = load_u32(record + AT_DECRYPTIONS);
    if (use == KEY_REFUSED_A_REPLY) {
        record[AT_HAS_REFUSED] = 1;
        return OK;
    }
    if (record[AT_HAS_REFUSED])
        return error_set(err, ERR_LIMIT,
                         "the key has refused a reply, and is not used again; make another with "
                         "`fhe keygen --force` if you still trust the server");
    if (decryptions >= budget)
        return error_set(err, ERR_LIMIT,
                         "the key has used its budget of %u decryptions; make another with "
                         "`fhe keygen --force`",
                         budget);
    if (use == KEY_DECRYPTS_UNTAGGED && record[AT_HAS_ASKED])
        return error_set(err, ERR_FORMAT,
                         "the key's queries name their position, and this reply names none; if it "
                         "answers a query made with public.key, give that as --query");
    if (use == KEY_ASKS)
        record[AT_HAS_ASKED] = 1;
    else
        store_u32(record + AT_DECRYPTIONS, decryptions + 1);
    return OK;
}

static Status rewrite(const char *path, const FheClient *client, KeyUse use, SecretBytes file,
                      Error *err) {
    Envelope envelope;
    ByteReader payload;
    TRY(private_file_read(path, file.bytes, file.size, &file.size, err));
    Status status = envelope_open(file.bytes, file.size, FHE_SECRET_KEY, &envelope, &payload, err);
    if (status == OK) status = envelope_match(&envelope, client->description, &client->key_id, err);
    if (status == OK) status = apply(&envelope, use, err);
    TRY(error_prefix(err, status, "%s", path));
    envelope_seal(&envelope, file.bytes, file.size);
    return private_file_write(path, file.bytes, file.size, err);
}

Status key_use_record(const char *dir, const FheClient *client, KeyUse use, Error *err) {
    Path path, lock_path;
    TRY(path_format(&path, err, "%s/secret.key", dir));
    TRY(path_format(&lock_path, err, "%s/.lock", dir));
    const int lock = open(lock_path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) return error_errno(err, "%s: cannot count the key's uses here", dir);
    SecretBytes file = {0};
    Status status = flock(lock, LOCK_EX) == 0
                        ? secret_bytes_create(secret_file_limit(client->description), &file, err)
                        : error_errno(err, "%s: cannot lock", lock_path.text);
    if (status == OK) status = rewrite(path.text, client, use, file, err);
    secret_bytes_free(&file);
    close(lock);
    return status;
}
