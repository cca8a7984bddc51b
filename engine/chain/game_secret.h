/* game_secret.h: an account's secrets for one game. They all derive from the account's key and 32
 * random bytes, which are on disk before anything made from them is sent. */
#pragma once
#include "engine/chain/evm/curve.h"
#include "engine/chain/position.h"
#include "engine/chain/session.h"

typedef struct {
    SecretBytes root; /* Empty until it is loaded. */
    bool is_missing;  /* Why game_secret_load failed, if it did. */
} GameSecret;

/* Free the secret even if these fail. */
MUST_CHECK Status game_secret_read(const char *path, const Account *account, GameSecret *secret,
                                   Error *err);
/* Does nothing to one that is loaded. */
MUST_CHECK Status game_secret_load(Session *s, Contract contract, uint64_t id, bool may_create,
                                   GameSecret *secret, Error *err);
void game_secret_free(GameSecret *secret);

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

/* Makes a game or a tournament once, however often the command is cut off and run again. */
typedef struct {
    Contract contract;
    Word tag; /* For the call. */
    GameSecret secret;
    uint64_t id; /* 0 until it exists. */
} Creation;

/* `request` is whatever tells this creation from another. */
MUST_CHECK Status creation_begin(Session *s, Contract contract, AbiArguments request,
                                 Creation *creation, Error *err);
/* Releases the creation. If `so_far` is OK, first sends the call, unless an earlier run got it
 * through, and files a game's secret under the id. */
MUST_CHECK Status creation_complete(Session *s, Creation *creation, Status so_far, const Call *call,
                                    uint64_t *id, Error *err);
