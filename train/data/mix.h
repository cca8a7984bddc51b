/* mix.h: the training data as one shuffled stream of batches.
 *
 * Each batch is made of a run of rows from every lane. Lanes share no state, so threads read them
 * side by side, and a rank reads only those that hold its rows. Their number is fixed for a run, so
 * the stream does not depend on the threads or the ranks. */
#pragma once
#include "shard/loader.h"
#include "train/data/sources.h"

enum { MIX_LANES = 16 }; /* A run whose state has version 1 keeps its single lane. */

typedef struct {
    LoaderCursor sources[SOURCES_MAX];
} LaneCursor;

/* The whole state of a Mix. All zeros is the start. */
typedef struct {
    uint64_t samples;
    LaneCursor lanes[MIX_LANES];
} MixCursor;

typedef struct {
    int lanes, batch;
    uint64_t seed;
    size_t pool_samples;
} MixOptions;

/* Rows of a batch, or lanes. */
typedef struct {
    int first, end;
} MixRange;

typedef struct Mix Mix;

/* The sources have been weighed, and must outlive it. */
MUST_CHECK Status mix_open(const DataMix *sources, const MixOptions *options,
                           const MixCursor *start, Mix **out, Error *err);
void mix_close(Mix *mix); /* Accepts NULL. */

/* The lanes that hold these rows, in one batch or another. */
MixRange mix_lanes_of(const Mix *mix, MixRange rows);
/* Takes a lane through the batch that starts at sample `place` of the stream, and puts what it has
 * of `rows` into `samples`, which starts at rows.first. A lane must be taken through every batch in
 * turn; different lanes may be on different threads. */
MUST_CHECK Status mix_read(Mix *mix, int lane, uint64_t place, MixRange rows, Sample *samples,
                           LaneCursor *after, Error *err);
