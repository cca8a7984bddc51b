#include "chain/client/game_secret.h"

#include <sodium.h>

#include "chain/client/seal.h"
#include "chain/evm/keccak.h"
#include "chain/evm/stored.h"

#define MAGIC "PLYKGAME"

/* The header, the random bytes, and the start of a hash that shows damage or another account. */
enum { CHECK_AT = STORED_HEADER_BYTES + WORD_BYTES, CHECK_BYTES = 8 };
enum { FILE_BYTES = CHECK_AT + CHECK_BYTES };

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
Word game_secret_tag(const GameSecret *secret) { return derive_public(secret, "tag"); }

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

Status game_secret_create(const char *path, const Account *account, GameSecret *secret,
                          Error *err) {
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

void game_secret_free(GameSecret *secret) { secret_bytes_free(&secret->root); }

Status game_secret_copy(const char *from, const char *to, Error *err) {
    SecretBytes file = {0};
    Status status = stored_secret_read(from, MAGIC, FILE_BYTES, &file, err);
    if (status == OK) status = stored_secret_write(to, MAGIC, file, err);
    secret_bytes_free(&file);
    return status;
}
