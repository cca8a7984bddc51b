/* loader.h: an endless shuffled stream of samples, in fixed memory.
 *
 * Each epoch visits the split's blocks in a seeded order. A window of blocks is replayed into the
 * pool, shuffled and handed out, so an epoch yields every position exactly once. The stream is a
 * function of the data, split, seed, pool size and filter alone. Data-parallel ranks all read the
 * same stream and keep their share of each batch, so a cursor suits any number of ranks.
 * A loader belongs to one thread at a time and starts none. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "chess/sample.h"
#include "shard/dataset.h"

enum { LOADER_DEFAULT_POOL = 1 << 20 }; /* 68 bytes each; 100 with visits, 132 with context. */

typedef struct {
    Split split;
    uint64_t seed;
    size_t pool_samples; /* 0 for the default. Raised if a single block holds more. */
    bool (*keep)(const Sample *sample, void *context); /* NULL keeps every sample. */
    void *keep_context;
    bool drops_context; /* Leaves each Sample's `context` undefined, for speed and memory. */
} LoaderOptions;

/* The whole state of a loader. All zeros is the start. */
typedef struct {
    uint64_t epoch, window, offset;
} LoaderCursor;

typedef struct Loader Loader;

/* The data set must outlive the loader. An empty split is an error. */
MUST_CHECK Status loader_open(const Dataset *dataset, const LoaderOptions *options, Loader **out,
                              Error *err);
void loader_close(Loader *loader); /* Accepts NULL. */

/* Fills exactly `count` samples, or passes over them if `samples` is NULL. Fails on a damaged
 * block, and if the filter keeps nothing of a whole epoch. */
MUST_CHECK Status loader_next(Loader *loader, Sample *samples, size_t count, Error *err);

LoaderCursor loader_tell(const Loader *loader);
/* Costs one window, however far into the stream the cursor lies. */
MUST_CHECK Status loader_seek(Loader *loader, LoaderCursor cursor, Error *err);
