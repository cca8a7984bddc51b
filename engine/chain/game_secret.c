#include "engine/chain/game_secret.h"

#include <dirent.h>
#include <inttypes.h>
#include <sodium.h>

#include "base/log.h"
#include "engine/chain/evm/keccak.h"
#include "engine/chain/evm/stored.h"
#include "engine/chain/seal.h"

#define MAGIC "PLYKGAME"
#define UNNUMBERED "new-"
#define SUFFIX ".secret"

/* The header, the random bytes, and the start of a hash that shows damage or another account. */
enum { CHECK_AT = STORED_HEADER_BYTES + WORD_BYTES, CHECK_BYTES = 8 };
enum { FILE_BYTES = CHECK_AT + CHECK_BYTES, LOOKS_FOR_ID = 20 };

static void derive(const GameSecret *secret, const char *purpose, uint64_t ply, Word board,
                   int index, Word *out) {
    Keccak hash = {0};
    keccak_add(&hash, secret->root.bytes, WORD_BYTES);
    keccak_add_word(&hash, keccak256(purpose, strlen(purpose)));
    keccak_add_u64(&hash, ply);
    keccak_add_word(&hash, board);
    keccak_add_u64(&hash, (uint64_t)index);
    *out = keccak_finish(&hash);
}

static Word derive_public(const GameSecret *secret, const char *purpose) {
    Word word;
    derive(secret, purpose, 0, (Word){0}, 0, &word);
    return word;
}

void game_secret_seed(const GameSecret *secret, Word *seed) {
    derive(secret, "seed", 0, (Word){0}, 0, seed);
}

/* A hash is a scalar but for one time in 2^128, and the curve's functions check it. */
void game_secret_key(const GameSecret *secret, uint64_t ply, Word *x) {
    derive(secret, "key", ply, (Word){0}, 0, x);
}

void game_secret_blinding(const GameSecret *secret, uint64_t ply, Word board, int index, Word *r) {
    derive(secret, "blinding", ply, board, index, r);
}

Word game_secret_salt(const GameSecret *secret) { return derive_public(secret, "salt"); }

/* Tries every index, so that the time taken does not show which it was. */
int game_secret_find_own(const GameSecret *secret, const Coordinates *c, uint64_t ply,
                         const Board *board, Word *r) {
    MoveList legal;
    movegen_legal(board, &legal);
    const Word position = position_word(board);
    int found = -1;
    for (int index = 0; index < legal.count; index++) {
        game_secret_blinding(secret, ply, position, index, r);
        found += seal_matches(c, r, index) * (index + 1);
    }
    game_secret_blinding(secret, ply, position, found, r);
    return found;
}

/* With the account's key mixed in, its passphrase guards the games too. */
static Status make_root(SecretBytes file, const Account *account, GameSecret *secret, Error *err) {
    TRY(secret_bytes_create(WORD_BYTES, &secret->root, err));
    Keccak hash = {0};
    keccak_add(&hash, account->key.bytes, WORD_BYTES);
    keccak_add(&hash, file.bytes + STORED_HEADER_BYTES, WORD_BYTES);
    *(Word *)secret->root.bytes = keccak_finish(&hash);
    return OK;
}

Status game_secret_read(const char *path, const Account *account, GameSecret *secret, Error *err) {
    SecretBytes file = {0};
    Status status = stored_secret_read(path, MAGIC, FILE_BYTES, &file, err);
    if (status == OK && file.size == FILE_BYTES) status = make_root(file, account, secret, err);
    if (status == OK &&
        (file.size != FILE_BYTES ||
         memcmp(derive_public(secret, "check").bytes, file.bytes + CHECK_AT, CHECK_BYTES) != 0))
        status = error_set(err, ERR_FORMAT, "%s: it is damaged, or another account's", path);
    secret_bytes_free(&file);
    return status;
}

static Status create(const char *path, const Account *account, GameSecret *secret, Error *err) {
    SecretBytes file;
    TRY(secret_bytes_create(FILE_BYTES, &file, err));
    randombytes_buf(file.bytes + STORED_HEADER_BYTES, WORD_BYTES);
    Status status = make_root(file, account, secret, err);
    if (status == OK) {
        memcpy(file.bytes + CHECK_AT, derive_public(secret, "check").bytes, CHECK_BYTES);
        status = stored_secret_write(path, MAGIC, file, err);
    }
    secret_bytes_free(&file);
    return status;
}

/* Under the account's lock, so that two processes cannot each make one. */
static Status read_or_create(Session *s, const char *path, GameSecret *secret, Error *err) {
    bool found;
    TRY(session_recover(s, (Word){0}, &found, err));
    return path_exists(path) ? game_secret_read(path, &s->account, secret, err)
                             : create(path, &s->account, secret, err);
}

void game_secret_free(GameSecret *secret) { secret_bytes_free(&secret->root); }

static Status numbered_path(const Session *s, Contract contract, uint64_t id, Path *path,
                            Error *err) {
    return path_format(path, err, "%s/%s-%" PRIu64 SUFFIX, s->dir.text,
                       address_text(s->deployment.at[contract]).text, id);
}

static Status look_up_id(Session *s, Contract contract, const GameSecret *secret, uint64_t *id,
                         Error *err) {
    AbiReader r;
    const Call call = {
        contract, "id_of(address,bytes32)",
        ABI_ARGUMENTS(abi_address(s->account.address), abi_word(derive_public(secret, "tag")))};
    TRY(session_view(s, &call, &r, err));
    *id = abi_read_u64(&r, INT64_MAX);
    return session_check_reader(&r, "id_of", err);
}

static Status adopt_if_it_made(Session *s, const char *name, uint64_t id, const char *to,
                               Error *err) {
    Path from;
    GameSecret secret = {0};
    uint64_t made = 0;
    TRY(path_format(&from, err, "%s/%s", s->dir.text, name));
    Status status = game_secret_read(from.text, &s->account, &secret, err);
    if (status == OK) status = look_up_id(s, CONTRACT_GAMES, &secret, &made, err);
    game_secret_free(&secret);
    if (status != OK || made != id || rename(from.text, to) == 0) return status;
    return error_errno(err, "%s: cannot rename", from.text);
}

/* For a game whose `start` was cut off before it learnt the id. */
static Status search_unnumbered(Session *s, uint64_t id, const char *to, Error *err) {
    DIR *dir = opendir(s->dir.text);
    if (!dir) return OK;
    Status status = OK;
    for (const struct dirent *entry; status == OK && !path_exists(to) && (entry = readdir(dir));)
        if (strncmp(entry->d_name, UNNUMBERED, strlen(UNNUMBERED)) == 0 &&
            path_has_suffix(entry->d_name, SUFFIX))
            status = adopt_if_it_made(s, entry->d_name, id, to, err);
    closedir(dir);
    return status;
}

Status game_secret_load(Session *s, Contract contract, uint64_t id, bool may_create,
                        GameSecret *secret, Error *err) {
    if (secret->root.bytes) return OK;
    Path path;
    TRY(session_unlock(s, err));
    TRY(numbered_path(s, contract, id, &path, err));
    if (may_create && !path_exists(path.text)) return read_or_create(s, path.text, secret, err);
    if (contract == CONTRACT_GAMES) TRY(search_unnumbered(s, id, path.text, err));
    if (path_exists(path.text)) return game_secret_read(path.text, &s->account, secret, err);
    secret->is_missing = true;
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
    creation->tag = derive_public(&creation->secret, "tag");
    TRY(look_up_id(s, contract, &creation->secret, &creation->id, err));
    if (creation->id) log_info("An earlier run of this command had got through");
    return OK;
}

static Status copy_secret(const char *from, const char *to, Error *err) {
    SecretBytes file = {0};
    Status status = stored_secret_read(from, MAGIC, FILE_BYTES, &file, err);
    if (status == OK) status = stored_secret_write(to, MAGIC, file, err);
    secret_bytes_free(&file);
    return status;
}

static Status carry_out(Session *s, Creation *creation, Call call, Error *err) {
    call.intent = creation->tag; /* Which keeps the account locked until the id is reported. */
    if (creation->id == 0) TRY(session_send(s, &call, err));
    /* Another node of a pool may not have the block yet. */
    for (int look = 0; creation->id == 0 && look < LOOKS_FOR_ID; look++) {
        if (look > 0) session_pause(s);
        TRY(look_up_id(s, creation->contract, &creation->secret, &creation->id, err));
    }
    if (creation->id == 0)
        return error_set(err, ERR_IO, "the node does not show it yet; run the same command again");
    if (creation->contract != CONTRACT_GAMES) return OK;
    Path path;
    TRY(numbered_path(s, creation->contract, creation->id, &path, err));
    return copy_secret(s->unfinished_creation.text, path.text, err);
}

Status creation_complete(Session *s, Creation *creation, Status so_far, const Call *call,
                         uint64_t *id, Error *err) {
    const Status status = so_far == OK ? carry_out(s, creation, *call, err) : so_far;
    *id = creation->id;
    game_secret_free(&creation->secret);
    return status;
}
