#include "chain/client/secret_store.h"

#include <dirent.h>
#include <inttypes.h>
#include <sodium.h>

#include "base/log.h"
#include "chain/evm/keccak.h"

#define UNNUMBERED "new-"
#define SUFFIX ".secret"

enum { LOOKS_FOR_ID = 20 };

/* Under the account's lock, so that two processes cannot each make one. */
static Status read_or_create(Session *s, const char *path, GameSecret *secret, Error *err) {
    bool found;
    TRY(session_recover(s, (Word){0}, &found, err));
    return path_exists(path) ? game_secret_read(path, &s->account, secret, err)
                             : game_secret_create(path, &s->account, secret, err);
}

static Status numbered_path(const Session *s, Contract contract, uint64_t id, Path *path,
                            Error *err) {
    return path_format(path, err, "%s/%s-%" PRIu64 SUFFIX, s->dir.text,
                       address_text(s->deployment.at[contract]).text, id);
}

static Status look_up_id(Session *s, Contract contract, const GameSecret *secret, uint64_t *id,
                         Error *err) {
    AbiReader r;
    const ContractCall call = {
        contract, "id_of(address,bytes32)",
        ABI_ARGUMENTS(abi_address(s->account.address), abi_word(game_secret_tag(secret)))};
    TRY(session_view(s, &call, &r, err));
    *id = abi_read_u64(&r, INT64_MAX);
    return session_check_reader(&r, "id_of", err);
}

/* No secret is ever overwritten: a transaction made from it may yet be mined. */
static Status set_aside(const Session *s, const char *path, Error *err) {
    if (!path_exists(path)) return OK;
    Path aside;
    uint64_t name;
    randombytes_buf(&name, sizeof name);
    TRY(path_format(&aside, err, "%s/aside-%016" PRIx64 SUFFIX, s->dir.text, name));
    return rename(path, aside.text) == 0 ? OK : error_errno(err, "%s: cannot rename", path);
}

Status secret_store_renew(Session *s, Contract contract, uint64_t id, GameSecret *secret,
                          Error *err) {
    if (secret->root.bytes) return OK;
    Path path;
    TRY(numbered_path(s, contract, id, &path, err));
    TRY(session_recover(s, (Word){0}, &(bool){false}, err));
    TRY(set_aside(s, path.text, err));
    return game_secret_create(path.text, &s->account, secret, err);
}

Status secret_store_find_or_make(Session *s, Contract contract, uint64_t id, GameSecret *secret,
                                 Error *err) {
    if (secret->root.bytes) return OK;
    Path path;
    TRY(numbered_path(s, contract, id, &path, err));
    return read_or_create(s, path.text, secret, err);
}

/* Leaves the secret loaded only if it fits. */
static Status try_file(const Session *s, const char *path, SecretTest fits, const void *subject,
                       GameSecret *secret, Error *err) {
    const Status status = game_secret_read(path, &s->account, secret, err);
    if (status != OK || (fits && !fits(secret, subject))) game_secret_free(secret);
    return status;
}

/* Files what it finds under `to`. Other games' damaged secrets are not this one's concern. */
static Status search_folder(const Session *s, const char *to, SecretTest fits, const void *subject,
                            GameSecret *secret, Error *err) {
    DIR *dir = opendir(s->dir.text);
    if (!dir) return OK;
    Path from = {0};
    for (const struct dirent *entry; !secret->root.bytes && (entry = readdir(dir));)
        if (path_has_suffix(entry->d_name, SUFFIX) &&
            path_format(&from, err, "%s/%s", s->dir.text, entry->d_name) == OK)
            try_file(s, from.text, fits, subject, secret, err);
    closedir(dir);
    if (!secret->root.bytes || strcmp(from.text, to) == 0) return OK;
    TRY(set_aside(s, to, err));
    return rename(from.text, to) == 0 ? OK : error_errno(err, "%s: cannot rename", from.text);
}

Status secret_store_find(Session *s, Contract contract, uint64_t id, SecretTest fits,
                         const void *subject, GameSecret *secret, Error *err) {
    if (secret->root.bytes && (!fits || fits(secret, subject))) return OK;
    game_secret_free(secret);
    Path path;
    TRY(session_unlock(s, err));
    TRY(numbered_path(s, contract, id, &path, err));
    if (path_exists(path.text)) TRY(try_file(s, path.text, fits, subject, secret, err));
    if (!secret->root.bytes && fits) TRY(search_folder(s, path.text, fits, subject, secret, err));
    secret->is_missing = !secret->root.bytes;
    if (!secret->is_missing) return OK;
    return error_set(err, ERR_IO, "%s: this game's secret is missing; only a backup can restore it",
                     path.text);
}

Status creation_begin(Session *s, Contract contract, AbiArguments request, Creation *creation,
                      Error *err) {
    *creation = (Creation){contract};
    Buffer *name = &s->call;
    buffer_truncate(name, 0);
    buffer_append(name, s->deployment.at[contract].bytes, ADDRESS_BYTES);
    abi_put_arguments(name, request);
    TRY(buffer_status(name, err));
    TRY(path_format(&s->unfinished_creation, err, "%s/" UNNUMBERED "%.16s" SUFFIX, s->dir.text,
                    word_hex(keccak256(name->data, name->size)).text + 2));
    TRY(read_or_create(s, s->unfinished_creation.text, &creation->secret, err));
    creation->tag = game_secret_tag(&creation->secret);
    TRY(look_up_id(s, contract, &creation->secret, &creation->id, err));
    if (creation->id) log_info("An earlier run of this command had got through");
    return OK;
}

static Status carry_out(Session *s, Creation *creation, ContractCall call, Error *err) {
    call.intent = creation->tag; /* Which keeps the account locked until the id is reported. */
    if (creation->id == 0) TRY(session_send(s, &call, err));
    /* Another node of a pool may not have the block yet. */
    for (int look = 0; creation->id == 0 && look < LOOKS_FOR_ID; look++) {
        if (look > 0) session_pause(s);
        TRY(look_up_id(s, creation->contract, &creation->secret, &creation->id, err));
    }
    if (creation->id == 0)
        return error_set(err, ERR_NODE,
                         "the node does not show it yet; run the same command again");
    if (creation->contract != CONTRACT_GAMES) return OK;
    Path path;
    TRY(numbered_path(s, creation->contract, creation->id, &path, err));
    TRY(set_aside(s, path.text, err));
    return game_secret_copy(s->unfinished_creation.text, path.text, err);
}

Status creation_complete(Session *s, Creation *creation, Status so_far, const ContractCall *call,
                         uint64_t *id, Error *err) {
    const Status status = so_far == OK ? carry_out(s, creation, *call, err) : so_far;
    *id = creation->id;
    game_secret_free(&creation->secret);
    return status;
}
