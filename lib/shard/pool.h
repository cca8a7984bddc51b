/* pool.h: replayed samples, side by side in memory that grows. */
#pragma once
#include "shard/selector.h"

/* Start from {.stride = selector_stride(...)}. */
typedef struct {
    size_t stride;
    char *samples;
    size_t count, capacity;
} SamplePool;

/* Makes room for this many in all, so that it need not grow on the way there. */
MUST_CHECK Status pool_reserve(SamplePool *pool, size_t count, Error *err);
/* Appends what is wanted of a block that has just been loaded; see selector_cut(). */
MUST_CHECK Status pool_add_cut(SamplePool *pool, const Selector *selector, Block *block,
                               uint64_t from, uint64_t to, Error *err);
/* Appends what is wanted of a whole split. */
MUST_CHECK Status pool_add_split(SamplePool *pool, const Selector *selector, const Dataset *dataset,
                                 Split split, Error *err);
void pool_free(SamplePool *pool);
