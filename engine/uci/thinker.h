/* thinker.h: runs searches on a thread of its own, so that commands are heard meanwhile.
 * Every function is for the thread that reads the commands. */
#pragma once
#include "engine/uci/go.h"
#include "engine/uci/output.h"
#include "search/search.h"

typedef struct Thinker Thinker;

typedef enum {
    THINKER_IDLE,
    THINKER_LIMITED, /* It will move by itself, though perhaps not for hours. */
    THINKER_ENDLESS, /* It owes no move before `stop` or `ponderhit`. */
    THINKER_STOPPING,
} ThinkerState;

MUST_CHECK Status thinker_create(Thinker **out, Error *err);
void thinker_free(Thinker *thinker); /* Stops any search first. Accepts NULL. */

/* Ends with a `bestmove`. The search and the game are the thinker's until it is idle again.
 * With a NULL game there is no search, and the move is the null move. */
void thinker_start(Thinker *thinker, Search *search, const Game *game, const GoCommand *go,
                   UciStyle style);
ThinkerState thinker_state(Thinker *thinker);
void thinker_stop(Thinker *thinker);
void thinker_ponder_hit(Thinker *thinker);
/* Waits until it is idle. A search that would never end by itself is stopped. */
void thinker_finish(Thinker *thinker);
