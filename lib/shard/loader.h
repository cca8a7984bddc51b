/* loader.h: an endless shuffled stream of samples, in fixed memory.
 *
 * Each epoch lays the split's blocks end to end in a seeded order, and deals them out to the lanes
 * in short stretches. A loader is one lane. It replays a window of its stretches into its pool,
 * shuffles that and hands it out, so the lanes together yield every position exactly once an epoch,
 * and none replays what another does. A stream is a function of the data and the options alone.
 * A loader belongs to one thread at a time and starts none. */
#pragma once
#include "shard/pool.h"

enum { LOADER_DEFAULT_POOL = 1 << 20 }; /* 68 bytes each; 100 with visits, 132 with context. */

/* The whole state of a loader. All zeros is the start. */
typedef struct {
    uint64_t epoch, window, offset;
} LoaderCursor;

typedef struct {
    Split split;
    uint64_t seed;
    size_t pool_samples; /* Of all the lanes together; 0 for the default. */
    Selector selector;
    int lane, lanes; /* With one lane, or 0, a window is as many whole blocks as fit the pool. */
    /* Optional, with several lanes: all that is wanted of the split, for them to share. */
    const SamplePool *resident;
    LoaderCursor start;
} LoaderOptions;

typedef struct Loader Loader;

/* It reads nothing yet. What it is given must outlive it. An empty split is an error. */
MUST_CHECK Status loader_open(const Dataset *dataset, const LoaderOptions *options, Loader **out,
                              Error *err);
void loader_close(Loader *loader); /* Accepts NULL. */

/* Fills exactly `count` samples, or passes over them if `samples` is NULL. Fails on a damaged
 * block, and if the selector wants nothing. */
MUST_CHECK Status loader_next(Loader *loader, Sample *samples, size_t count, Error *err);

LoaderCursor loader_tell(const Loader *loader);
/* Costs one window, however far into the stream the cursor lies. */
MUST_CHECK Status loader_seek(Loader *loader, LoaderCursor cursor, Error *err);
