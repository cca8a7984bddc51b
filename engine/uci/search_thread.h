/* search_thread.h: runs searches on a thread of its own, so that commands are heard meanwhile.
 * Every function is for the thread that reads the commands. */
#pragma once
#include "engine/uci/go.h"
#include "engine/uci/output.h"
#include "search/search.h"

typedef struct SearchThread SearchThread;

typedef enum {
    SEARCH_THREAD_IDLE,
    SEARCH_THREAD_LIMITED, /* It will move by itself, though perhaps not for hours. */
    SEARCH_THREAD_ENDLESS, /* It owes no move before `stop` or `ponderhit`. */
    SEARCH_THREAD_STOPPING,
} SearchThreadState;

MUST_CHECK Status search_thread_create(SearchThread **out, Error *err);
void search_thread_free(SearchThread *t); /* Stops any search first. Accepts NULL. */

/* Ends with a `bestmove`. The search and the game are the search thread's until it is idle again.
 * With a NULL game there is no search, and the move is the null move. */
void search_thread_start(SearchThread *t, Search *search, const Game *game, const GoCommand *go,
                         UciStyle style);
SearchThreadState search_thread_state(SearchThread *t);
void search_thread_stop(SearchThread *t);
void search_thread_ponder_hit(SearchThread *t);
/* Waits until it is idle. A search that would never end by itself is stopped. */
void search_thread_finish(SearchThread *t);
