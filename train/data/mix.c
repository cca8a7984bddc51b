#include "train/data/mix.h"

#include <stdlib.h>

#include "base/rng.h"

enum { STREAM_MIX = 0x4D49, MIN_RESIDENT = 1 << 16 };

struct Mix {
    const DataMix *sources;
    MixOptions options;
    SamplePool resident[SOURCES_MAX];
    Loader *loaders[MIX_LANES][SOURCES_MAX];
};

static Status open_source(Mix *mix, int i, const MixCursor *start, Error *err) {
    const DataMix *sources = mix->sources;
    const Dataset *dataset = sources->datasets[i];
    LoaderOptions options = {
        .split = SPLIT_TRAIN,
        .seed = mix->options.seed + rng_mix((uint64_t)i),
        .pool_samples = DIV_UP(mix->options.pool_samples, (size_t)sources->count),
        .selector = sources->selector,
        .lanes = mix->options.lanes,
    };
    /* Data that fits the pool is replayed just once. Lanes then share out positions, not games. */
    if (options.lanes > 1 && sources->usable[i] <= MAX(options.pool_samples, MIN_RESIDENT)) {
        SamplePool *pool = &mix->resident[i];
        pool->stride = selector_stride(&options.selector, dataset, SPLIT_TRAIN);
        TRY(pool_reserve(pool, sources->usable[i], err));
        TRY(pool_add_split(pool, &options.selector, dataset, SPLIT_TRAIN, err));
        options.resident = pool;
    }
    for (; options.lane < options.lanes; options.lane++) {
        options.start = start->lanes[options.lane].sources[i];
        TRY(loader_open(dataset, &options, &mix->loaders[options.lane][i], err));
    }
    return OK;
}

Status mix_open(const DataMix *sources, const MixOptions *options, const MixCursor *start,
                Mix **out, Error *err) {
    Mix *mix = calloc(1, sizeof *mix);
    *out = NULL;
    if (!mix) return error_no_memory(err);
    mix->sources = sources;
    mix->options = *options;
    Status status = OK;
    for (int i = 0; status == OK && i < sources->count; i++)
        status = open_source(mix, i, start, err);
    if (status == OK)
        *out = mix;
    else
        mix_close(mix);
    return status;
}

void mix_close(Mix *mix) {
    for (int i = 0; mix && i < SOURCES_MAX; i++) {
        for (int lane = 0; lane < MIX_LANES; lane++) loader_close(mix->loaders[lane][i]);
        pool_free(&mix->resident[i]);
    }
    free(mix);
}

/* Row r is of lane (r * lanes + phase) / batch. The phase goes round with the steps, so that each
 * lane gives as many rows as the others even if the batch does not divide evenly. */
static int first_row_of(const Mix *mix, int lane, uint64_t place) {
    const int64_t lanes = mix->options.lanes, batch = mix->options.batch;
    const int64_t phase = (int64_t)(place / (uint64_t)batch % (uint64_t)lanes);
    return (int)((lane * batch - phase + lanes - 1) / lanes);
}

MixRange mix_lanes_of(const Mix *mix, MixRange rows) {
    const int64_t lanes = mix->options.lanes, batch = mix->options.batch;
    return (MixRange){(int)(rows.first * lanes / batch), (int)DIV_UP(rows.end * lanes, batch)};
}

/* A function of the sample's place in the stream, so that it needs no state of its own. */
static int pick_source(const Mix *mix, uint64_t place) {
    Rng rng = rng_seeded(mix->options.seed ^ STREAM_MIX, place);
    double draw = rng_uniform(&rng);
    int i = 0;
    for (; i < mix->sources->count - 1 && draw >= mix->sources->shares[i]; i++)
        draw -= mix->sources->shares[i];
    return i;
}

/* Passes over them if `samples` is NULL. */
static Status read_rows(Mix *mix, int lane, uint64_t place, int count, Sample *samples,
                        Error *err) {
    Loader *const *loaders = mix->loaders[lane];
    if (mix->sources->count == 1) return loader_next(loaders[0], samples, (size_t)count, err);
    for (int i = 0; i < count; i++)
        TRY(loader_next(loaders[pick_source(mix, place + (uint64_t)i)],
                        samples ? &samples[i] : NULL, 1, err));
    return OK;
}

Status mix_read(Mix *mix, int lane, uint64_t place, MixRange rows, Sample *samples,
                LaneCursor *after, Error *err) {
    const int first = first_row_of(mix, lane, place), end = first_row_of(mix, lane + 1, place);
    const int from = CLAMP(rows.first, first, end), to = CLAMP(rows.end, first, end);
    TRY(read_rows(mix, lane, place + (uint64_t)first, from - first, NULL, err));
    if (from < to)
        TRY(read_rows(mix, lane, place + (uint64_t)from, to - from, samples + (from - rows.first),
                      err));
    TRY(read_rows(mix, lane, place + (uint64_t)to, end - to, NULL, err));
    for (int i = 0; i < mix->sources->count; i++)
        after->sources[i] = loader_tell(mix->loaders[lane][i]);
    return OK;
}
