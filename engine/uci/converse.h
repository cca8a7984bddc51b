/* converse.h: feeds a session from standard input. */
#pragma once
#include "base/options.h"
#include "engine/uci/session.h"

/* Until `quit` or the end of input. */
MUST_CHECK Status uci_converse(UciSession *session, Error *err);
/* --seed, or else the clock: an opponent that varies its moves should not repeat a game. */
uint64_t uci_seed(const Invocation *call);
