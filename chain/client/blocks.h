/* blocks.h: the chain's blocks, and the time that they tell. */
#pragma once
#include "chain/client/session.h"

/* Into s->tip. */
MUST_CHECK Status blocks_read_tip(Session *s, Error *err);
MUST_CHECK Status blocks_read(Session *s, uint64_t number, ChainBlock *out, Error *err);
/* The number of the first block, up to the tip, in which contracts saw that block.number. */
MUST_CHECK Status blocks_locate(Session *s, uint64_t evm_number, uint64_t *number, Error *err);

/* By the tip alone, so that no fault of this machine's clock can make a secret public early. A
 * deadline of 0 is none. */
static inline bool blocks_are_past(const Session *s, uint64_t deadline_s) {
    return deadline_s != 0 && s->tip.time_s > deadline_s;
}
/* A guess at the seconds left in a block made now, the deadline's own included. At least 1. */
uint64_t blocks_time_left_s(const Session *s, uint64_t deadline_s);
/* An idle chain makes no blocks, and nodes judge a call by the time of the last. If the deadline
 * seems to have passed since that, this makes one with an empty transaction, and sets *woke: read
 * the state again. `window_s` is the time allowed for what the deadline makes due. */
MUST_CHECK Status blocks_wake(Session *s, uint64_t deadline_s, uint64_t window_s, bool *woke,
                              Error *err);
