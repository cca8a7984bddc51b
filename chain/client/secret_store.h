/* secret_store.h: the games' secrets in an account's folder. Each is filed under its game's id, or
 * under the request that creates the game until that id is known. */
#pragma once
#include "chain/client/game_secret.h"
#include "chain/client/session.h"

/* Does nothing to one that is loaded. Free the secret even on failure. */
MUST_CHECK Status secret_store_load(Session *s, Contract contract, uint64_t id, bool may_create,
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
