#include "shard/loader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/rng.h"
#include "shard/block.h"

enum { PREFETCH_DISTANCE = 16, MAX_POOL = 1 << 30, HUGE_PAGE_BYTES = 2 << 20 };

/* A sample without its visits, which few data sets have: one cache line. */
typedef struct {
    uint8_t bytes[offsetof(Sample, visits)];
} SampleHead;
_Static_assert(sizeof(SampleHead) == CACHE_LINE_BYTES, "a random read should cost one miss");

struct Loader {
    const Dataset *dataset;
    LoaderOptions options;
    LoaderCursor cursor;
    bool is_filled;   /* Whether the pool holds the cursor's window. */
    uint32_t *blocks; /* Those of the split, in the order of the cursor's epoch. */
    size_t block_count, window_end;
    SampleHead *heads;
    Visit (*visits)[SAMPLE_MAX_VISITS]; /* NULL if the split has none. */
    uint32_t *order;
    size_t capacity, count;
    Block block;
    Sample game[RECORD_MAX_PLIES];
};

/* Random reads of a large pool are slowed more by address translation than by the cache. */
static void *allocate_pool(size_t bytes) {
    const size_t size = ROUND_UP(bytes, HUGE_PAGE_BYTES);
    void *pool = aligned_alloc(HUGE_PAGE_BYTES, size);
    if (pool) madvise(pool, size, MADV_HUGEPAGE);
    return pool;
}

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
    loader->heads = allocate_pool(loader->capacity * sizeof *loader->heads);
    loader->order = allocate_pool((loader->capacity + PREFETCH_DISTANCE) * sizeof *loader->order);
    if (counts.visits > 0)
        loader->visits = allocate_pool(loader->capacity * sizeof *loader->visits);
    const bool has_all =
        loader->blocks && loader->heads && loader->order && (loader->visits || !counts.visits);
    return has_all ? OK : error_no_memory(err);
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
    free(loader->heads);
    free(loader->visits);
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

static Status add_block(Loader *loader, size_t index, Error *err) {
    const LoaderOptions *options = &loader->options;
    TRY(block_load(&loader->block, loader->dataset, index, err));
    for (size_t room = loader->block.place->positions, count; block_has_game(&loader->block);
         room -= count) {
        TRY(block_next_samples(&loader->block, loader->game, &count, err));
        if (count > room)
            return block_damaged(&loader->block, "it holds more than its index says", err);
        size_t filled = loader->count;
        for (const Sample *sample = loader->game; sample < loader->game + count; sample++) {
            if (options->keep && !options->keep(sample, options->keep_context)) continue;
            if (loader->visits)
                memcpy(loader->visits[filled], sample->visits, sizeof sample->visits);
            memcpy(&loader->heads[filled++], sample, sizeof(SampleHead));
        }
        loader->count = filled;
    }
    return OK;
}

static void shuffle_pool(Loader *loader) {
    const uint64_t epoch_seed = rng_mix(~loader->options.seed) + loader->cursor.epoch;
    Rng rng = rng_seeded(epoch_seed, loader->cursor.window);
    uint32_t *order = loader->order;
    const uint32_t count = (uint32_t)loader->count;
    for (uint32_t i = 0; i < count; i++) {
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
    const SampleHead *heads = loader->heads;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&heads[order[i + PREFETCH_DISTANCE]]);
        memcpy(&samples[i], &heads[order[i]], sizeof(SampleHead));
    }
    for (size_t i = 0; loader->visits && i < count; i++)
        memcpy(samples[i].visits, loader->visits[order[i]], sizeof samples[i].visits);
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

Status loader_next_share(Loader *loader, Sample *samples, size_t count, int rank, int ranks,
                         Error *err) {
    TRY(loader_next(loader, NULL, (size_t)rank * count, err));
    TRY(loader_next(loader, samples, count, err));
    return loader_next(loader, NULL, (size_t)(ranks - 1 - rank) * count, err);
}
