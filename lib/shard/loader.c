#include "shard/loader.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/rng.h"
#include "shard/block.h"

enum { PREFETCH_DISTANCE = 32, MAX_POOL = 1 << 30 };

/* Without its visits and context, which few runs need, a sample is one cache line. */
#define SHORT_STRIDE offsetof(Sample, visits)
_Static_assert(SHORT_STRIDE == CACHE_LINE_BYTES, "a random read should cost one miss");

struct Loader {
    const Dataset *dataset;
    LoaderOptions options;
    LoaderCursor cursor;
    bool is_filled;   /* Whether the pool holds the cursor's window. */
    uint32_t *blocks; /* Those of the split, in the order of the cursor's epoch. */
    size_t block_count, window_end;
    char *pool; /* With room past its capacity for one more game. */
    size_t stride;
    uint32_t *order;
    size_t capacity, count;
    Block block;
};

static Status allocate(Loader *loader, DatasetCounts counts, Error *err) {
    const Dataset *dataset = loader->dataset;
    const size_t wanted =
        loader->options.pool_samples ? loader->options.pool_samples : LOADER_DEFAULT_POOL;
    loader->capacity = MIN(MIN(wanted, MAX_POOL), counts.positions);
    for (size_t i = 0; i < dataset_block_count(dataset); i++) {
        const BlockPlace *place = dataset_block(dataset, i);
        if (!block_is_in(place, loader->options.split)) continue;
        loader->capacity = MAX(loader->capacity, place->positions);
        loader->block_count++;
    }
    loader->blocks = memory_aligned(loader->block_count, sizeof *loader->blocks);
    loader->stride = !loader->options.drops_context ? sizeof(Sample)
                     : counts.visits > 0            ? offsetof(Sample, context)
                                                    : SHORT_STRIDE;
    loader->pool = memory_aligned(loader->capacity + RECORD_MAX_PLIES + 1, loader->stride);
    loader->order = memory_aligned(loader->capacity + PREFETCH_DISTANCE, sizeof *loader->order);
    return loader->blocks && loader->pool && loader->order ? OK : error_no_memory(err);
}

Status loader_open(const Dataset *dataset, const LoaderOptions *options, Loader **out, Error *err) {
    const DatasetCounts counts = dataset_counts(dataset, options->split);
    *out = NULL;
    if (counts.positions == 0)
        return error_set(err, ERR_FORMAT, "%s: the %s split has no positions",
                         dataset_path(dataset), split_name(options->split));
    Loader *loader = calloc(1, sizeof *loader);
    if (!loader) return error_no_memory(err);
    loader->dataset = dataset;
    loader->options = *options;
    const Status status = allocate(loader, counts, err);
    if (status == OK)
        *out = loader;
    else
        loader_close(loader);
    return status;
}

void loader_close(Loader *loader) {
    if (!loader) return;
    free(loader->blocks);
    free(loader->pool);
    free(loader->order);
    free(loader);
}

static void order_blocks(Loader *loader) {
    size_t count = 0;
    for (size_t i = 0; i < dataset_block_count(loader->dataset); i++)
        if (block_is_in(dataset_block(loader->dataset, i), loader->options.split))
            loader->blocks[count++] = (uint32_t)i;
    Rng rng = rng_seeded(loader->options.seed, loader->cursor.epoch);
    rng_shuffle(&rng, loader->blocks, count, sizeof *loader->blocks);
}

/* A window is as many blocks as fit the pool before any filtering, so the index alone gives it. */
static size_t find_window_end(const Loader *loader, size_t start) {
    size_t end = start;
    for (size_t positions = 0; end < loader->block_count; end++) {
        positions += dataset_block(loader->dataset, loader->blocks[end])->positions;
        if (positions > loader->capacity) break;
    }
    return end;
}

/* Closes up the samples that the filter keeps, and returns how many they are. */
static size_t apply_filter(const Loader *loader, char *samples, size_t count) {
    const size_t stride = loader->stride;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!loader->options.keep((const Sample *)(samples + i * stride),
                                  loader->options.keep_context))
            continue;
        if (kept++ < i) memcpy(samples + (kept - 1) * stride, samples + i * stride, stride);
    }
    return kept;
}

static Status add_block(Loader *loader, size_t index, Error *err) {
    Block *block = &loader->block;
    TRY(block_load(block, loader->dataset, index, err));
    for (size_t room = block->place->positions, count; block_has_game(block); room -= count) {
        char *samples = loader->pool + loader->count * loader->stride;
        TRY(block_next_samples(block, samples, loader->stride, &count, err));
        if (count > room) return block_damaged(block, "it holds more than its index says", err);
        loader->count += loader->options.keep ? apply_filter(loader, samples, count) : count;
    }
    return OK;
}

static void shuffle_pool(Loader *loader) {
    const uint64_t epoch_seed = rng_mix(~loader->options.seed) + loader->cursor.epoch;
    Rng rng = rng_seeded(epoch_seed, loader->cursor.window);
    uint32_t *order = loader->order;
    const uint32_t count = (uint32_t)loader->count;
    Rng ahead = rng; /* Makes the same draws early, to fetch their places. */
    for (int i = 0; i < PREFETCH_DISTANCE; i++) rng_next(&ahead);
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&order[rng_below(&ahead, i + 1 + PREFETCH_DISTANCE)], 1);
        const uint32_t other = (uint32_t)rng_below(&rng, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    memset(order + count, 0, PREFETCH_DISTANCE * sizeof *order);
}

static Status fill_window(Loader *loader, size_t start, Error *err) {
    loader->is_filled = false;
    loader->count = 0;
    loader->window_end = find_window_end(loader, start);
    for (size_t i = start; i < loader->window_end; i++)
        TRY(add_block(loader, loader->blocks[i], err));
    shuffle_pool(loader);
    loader->is_filled = true;
    return OK;
}

LoaderCursor loader_tell(const Loader *loader) { return loader->cursor; }

Status loader_seek(Loader *loader, LoaderCursor cursor, Error *err) {
    loader->cursor = cursor;
    loader->is_filled = false;
    order_blocks(loader);
    size_t start = 0;
    for (uint64_t i = 0; i < cursor.window && start < loader->block_count; i++)
        start = find_window_end(loader, start);
    if (start < loader->block_count) TRY(fill_window(loader, start, err));
    if (loader->is_filled && cursor.offset <= loader->count) return OK;
    loader->is_filled = false;
    return error_set(err, ERR_FORMAT, "%s: the saved place lies outside this data set",
                     dataset_path(loader->dataset));
}

/* Moves on until the pool has a sample left. */
static Status refill(Loader *loader, Error *err) {
    if (!loader->is_filled) TRY(loader_seek(loader, loader->cursor, err));
    for (int epochs_ended = 0; loader->cursor.offset == loader->count;) {
        const LoaderCursor was = loader->cursor;
        if (loader->window_end < loader->block_count) {
            loader->cursor = (LoaderCursor){was.epoch, was.window + 1, 0};
            TRY(fill_window(loader, loader->window_end, err));
        } else if (++epochs_ended < 2) {
            TRY(loader_seek(loader, (LoaderCursor){was.epoch + 1, 0, 0}, err));
        } else {
            return error_set(err, ERR_FORMAT,
                             "%s: no position of the %s split has the targets that are needed",
                             dataset_path(loader->dataset), split_name(loader->options.split));
        }
    }
    return OK;
}

static void gather(const Loader *loader, Sample *samples, size_t count) {
    const uint32_t *order = loader->order + loader->cursor.offset;
    const char *pool = loader->pool;
    const size_t stride = loader->stride;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(pool + order[i + PREFETCH_DISTANCE] * stride, 0, 2);
        if (stride == SHORT_STRIDE)
            memcpy(&samples[i], pool + order[i] * stride, SHORT_STRIDE);
        else
            memcpy(&samples[i], pool + order[i] * stride, stride);
    }
}

Status loader_next(Loader *loader, Sample *samples, size_t count, Error *err) {
    for (size_t done = 0; done < count;) {
        TRY(refill(loader, err));
        const size_t run = MIN(count - done, loader->count - loader->cursor.offset);
        if (samples) gather(loader, samples + done, run);
        loader->cursor.offset += run;
        done += run;
    }
    return OK;
}
