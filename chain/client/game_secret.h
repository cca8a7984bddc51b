/* game_secret.h: an account's secrets for one game. They all derive from the account's key and 32
 * random bytes, which are on disk before anything made from them is sent. */
#pragma once
#include "chain/client/position.h"
#include "chain/evm/account.h"
#include "chain/evm/curve.h"

typedef struct {
    SecretBytes root; /* Empty until it is loaded. */
    bool is_missing;  /* Why secret_store_find failed, if it did. */
} GameSecret;

/* Free the secret even if these fail. */
MUST_CHECK Status game_secret_read(const char *path, const Account *account, GameSecret *secret,
                                   Error *err);
MUST_CHECK Status game_secret_create(const char *path, const Account *account, GameSecret *secret,
                                     Error *err);
void game_secret_free(GameSecret *secret);
MUST_CHECK Status game_secret_copy(const char *from, const char *to, Error *err);

/* The caller wipes these. */
void game_secret_seed(const GameSecret *secret, Word *seed);
/* x, to which the opponent seals that ply. */
void game_secret_key(const GameSecret *secret, uint64_t ply, Word *x);
/* r. Another move at the same ply gets another, since two seals under one r would give both away.
 */
void game_secret_blinding(const GameSecret *secret, uint64_t ply, Word board, int index, Word *r);
/* The index that this secret sealed as C, with its r; or -1. */
int game_secret_find_own(const GameSecret *secret, const Coordinates *c, uint64_t ply,
                         const Board *board, Word *r);
Word game_secret_salt(const GameSecret *secret);
Word game_secret_tag(const GameSecret *secret); /* Of the call that creates its game. */
