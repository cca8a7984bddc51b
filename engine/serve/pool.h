/* pool.h: threads for heavy work, behind a first-come queue that refuses to grow. */
#pragma once
#include "base/error.h"

typedef struct Pool Pool;

typedef struct {
    int workers;
    int queue;         /* How many tasks may wait for a worker. */
    double max_wait_s; /* And for how long. */
} PoolLimits;

/* `worker`, from 0, is the thread's own: it can index state that then needs no lock. */
typedef Status (*PoolTask)(void *context, int worker, Error *err);

MUST_CHECK Status pool_create(PoolLimits limits, Pool **out, Error *err);
void pool_close(Pool *pool); /* Accepts NULL. No pool_run may be under way. */

/* Waits for the task and returns its status, or ERR_TIMEOUT if a limit kept it from starting. */
MUST_CHECK Status pool_run(Pool *pool, PoolTask task, void *context, Error *err);

typedef struct {
    int running, waiting;
} PoolLoad;

PoolLoad pool_load(Pool *pool);
