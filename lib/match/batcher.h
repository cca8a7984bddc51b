/* batcher.h: merges the evaluations that many threads ask for into large batches.
 *
 * Callers block while a few lanes, each a thread with its own copy of every net, do the work. A
 * row's result does not depend on its batch on our CPU kernels, so neither does a search's. */
#pragma once
#include "model/net.h"
#include "search/evaluator.h"

enum { BATCHER_MAX_NETS = 2 };

typedef struct {
    const char *device;
    int lanes, max_batch;
    int callers; /* The threads that will evaluate. Each calls batcher_leave when it is done. */
    /* Hold a batch back for a moment while more callers are on their way. Not under a clock. */
    bool patient;
} BatcherOptions;

typedef struct Batcher Batcher;

/* A NULL in nets[] is passed over. The nets need not outlive the batcher. */
MUST_CHECK Status batcher_open(const Net *const nets[BATCHER_MAX_NETS],
                               const BatcherOptions *options, Batcher **out, Error *err);
void batcher_close(Batcher *batcher); /* Accepts NULL. No caller may be left. */

/* Safe from any thread, and the batcher's to close. */
Evaluator *batcher_evaluator(Batcher *batcher, int net);
void batcher_leave(Batcher *batcher);
