/* mix.h: the data sets of a run, and their mix as one stream of samples.
 * The stream knows nothing of ranks: each reads all of it and keeps its own rows. */
#pragma once
#include "model/model.h"
#include "shard/loader.h"

enum { SOURCES_MAX = 16 };

typedef struct {
    int count;
    Dataset *datasets[SOURCES_MAX];
    double shares[SOURCES_MAX]; /* They sum to 1. */
    bool needs_context;         /* Even if the model reads no SampleContext: its teacher does. */
} DataMix;

/* Each spec is DIR or DIR:WEIGHT. With no weight at all, data sets mix in proportion to their
 * positions in `split`; otherwise a missing weight is 1. Call data_mix_close even after a failure.
 */
MUST_CHECK Status data_mix_open(const char *const *specs, size_t count, Split split,
                                DataMix *sources, Error *err);
void data_mix_close(DataMix *sources);
uint64_t data_mix_positions(const DataMix *sources, Split split);

/* Up to `limit` positions of the split that the model has targets for, none twice, and the same
 * ones whatever the run's seed. The caller frees *samples. */
MUST_CHECK Status data_mix_draw(const DataMix *sources, Split split, const Model *model, int limit,
                                Sample **samples, int *count, Error *err);

/* The whole state of a Mix. All zeros is the start. */
typedef struct {
    uint64_t samples;
    LoaderCursor loaders[SOURCES_MAX];
} MixCursor;

typedef struct Mix Mix;

/* The training split, shuffled. The sources and the model must outlive it. */
MUST_CHECK Status mix_open(const DataMix *sources, const Model *model, uint64_t seed,
                           size_t pool_samples, const MixCursor *start, Mix **out, Error *err);
void mix_close(Mix *mix); /* Accepts NULL. */
/* Fills exactly `count` samples, or passes over them if `samples` is NULL. */
MUST_CHECK Status mix_next(Mix *mix, Sample *samples, size_t count, Error *err);
MixCursor mix_tell(const Mix *mix);
