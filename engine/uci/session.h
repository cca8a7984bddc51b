/* session.h: the engine's side of one UCI conversation. Answers go to standard output. */
#pragma once
#include "search/evaluator.h"
#include "search/options.h"

#include <stdint.h>

typedef struct UciSession UciSession;

MUST_CHECK Status uci_session_create(const char *net_name, const SearchOptions *options,
                                     uint64_t seed, UciSession **out, Error *err);

/* A net that is somewhere else, and that must hear when a game begins. */
typedef struct {
    Evaluator *evaluator;
    void (*new_game)(Evaluator *evaluator);
    Status (*prepare)(Evaluator *evaluator, Error *err);
} UciRemote;

/* The remote must outlive the session. */
MUST_CHECK Status uci_session_create_remote(const UciRemote *remote, const SearchOptions *options,
                                            uint64_t seed, UciSession **out, Error *err);
void uci_session_free(UciSession *session); /* Stops any search first. Accepts NULL. */

/* Carries out one line, which it may overwrite. False after `quit`. */
bool uci_session_handle(UciSession *session, char *line);
/* Lets a search with a limit finish, stops one without, and carries out what waited for it. */
void uci_session_finish(UciSession *session);
