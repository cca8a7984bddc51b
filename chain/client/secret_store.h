/* secret_store.h: the games' secrets in an account's folder. Each is filed under its game's id, or
 * under the request that creates the game until that id is known. */
#pragma once
#include "chain/client/game_secret.h"
#include "chain/client/session.h"

/* Free the secret even if these fail. */

/* Makes the secret for a game that the account is about to join, unless one is loaded. One that is
 * already filed under the id may have been made public in another game of that id, so it is set
 * aside, where secret_store_find can still come upon it. */
MUST_CHECK Status secret_store_renew(Session *s, Contract contract, uint64_t id, GameSecret *secret,
                                     Error *err);
/* Keeps a loaded secret that fits, or loads the one under the id. If that does not fit, as when a
 * reorganisation has renumbered games, it looks through the folder. A NULL test passes any. */
typedef bool (*SecretTest)(const GameSecret *secret, const void *subject);
MUST_CHECK Status secret_store_find(Session *s, Contract contract, uint64_t id, SecretTest fits,
                                    const void *subject, GameSecret *secret, Error *err);
/* Loads the one under the id, or makes it. */
MUST_CHECK Status secret_store_find_or_make(Session *s, Contract contract, uint64_t id,
                                            GameSecret *secret, Error *err);

/* Makes a game, a team game or a tournament once, however often the command is run again. */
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
MUST_CHECK Status creation_complete(Session *s, Creation *creation, Status so_far,
                                    const ContractCall *call, uint64_t *id, Error *err);
