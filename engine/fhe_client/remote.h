/* remote.h: a net on a server, asked under encryption, behind the evaluator that searches use. */
#pragma once
#include "search/evaluator.h"

/* Fetches the net's description. Close it with evaluator_close. */
MUST_CHECK Status fhe_remote_open(const char *url, Evaluator **out, Error *err);
/* Wipes the key, if it has been used. Even the moves played tell a dishonest server a little about
 * it, so each game has its own. A key is also wiped once it has used its budget. */
void fhe_remote_forget_key(Evaluator *remote);
/* Makes and registers a key if there is none, which otherwise happens at the first query. */
MUST_CHECK Status fhe_remote_prepare(Evaluator *remote, Error *err);
