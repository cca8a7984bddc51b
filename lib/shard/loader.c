#include "shard/loader.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"

enum { PREFETCH_DISTANCE = 32, MAX_POOL = 1 << 30 };
/* The candidates dealt to a lane at a time. Fewer would not pay for reading their block. */
enum { STRETCH = 1 << 12 };

struct Loader {
    const Dataset *dataset;
    LoaderOptions options;
    LoaderCursor cursor;
    bool is_filled, is_last_window; /* Of the cursor's window. */

    uint32_t *blocks; /* Those of the split, in the order of the cursor's epoch. */
    size_t block_count;
    size_t next_block;          /* Where the next window starts, */
    uint64_t candidates_before; /* and what lies before that block. */
    uint64_t candidates, window_size;

    SamplePool pool;
    uint32_t *order; /* Into the pool, or the resident one. */
    size_t count, order_capacity;
    Block block;
};

static void measure(Loader *loader) {
    const LoaderOptions *o = &loader->options;
    const uint64_t wanted = MIN(o->pool_samples ? o->pool_samples : LOADER_DEFAULT_POOL, MAX_POOL);
    uint64_t whole_blocks = MIN(wanted, dataset_counts(loader->dataset, o->split).positions);
    for (size_t i = 0; i < dataset_block_count(loader->dataset); i++) {
        const BlockPlace *place = dataset_block(loader->dataset, i);
        if (!block_is_in(place, o->split)) continue;
        whole_blocks = MAX(whole_blocks, place->positions);
        loader->candidates += selector_candidates(&o->selector, place);
        loader->block_count++;
    }
    loader->window_size = o->lanes == 1 ? whole_blocks : MAX(wanted / (uint64_t)o->lanes, STRETCH);
}

Status loader_open(const Dataset *dataset, const LoaderOptions *options, Loader **out, Error *err) {
    *out = NULL;
    if (dataset_counts(dataset, options->split).positions == 0)
        return error_set(err, ERR_FORMAT, "%s: the %s split has no positions",
                         dataset_path(dataset), split_name(options->split));
    Loader *loader = *out = calloc(1, sizeof *loader);
    if (!loader) return error_no_memory(err);
    loader->dataset = dataset;
    loader->options = *options;
    loader->options.lanes = MAX(options->lanes, 1);
    loader->cursor = options->start;
    loader->pool.stride = selector_stride(&options->selector, dataset, options->split);
    measure(loader);
    return OK;
}

void loader_close(Loader *loader) {
    if (!loader) return;
    free(loader->blocks);
    pool_free(&loader->pool);
    free(loader->order);
    free(loader);
}

static Status order_blocks(Loader *loader, Error *err) {
    if (!loader->blocks) loader->blocks = calloc(loader->block_count, sizeof *loader->blocks);
    if (!loader->blocks) return error_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < dataset_block_count(loader->dataset); i++)
        if (block_is_in(dataset_block(loader->dataset, i), loader->options.split))
            loader->blocks[count++] = (uint32_t)i;
    Rng rng = rng_seeded(loader->options.seed, loader->cursor.epoch);
    rng_shuffle(&rng, loader->blocks, count, sizeof *loader->blocks);
    loader->next_block = 0;
    loader->candidates_before = 0;
    return OK;
}

static const BlockPlace *block_at(const Loader *loader, size_t i) {
    return dataset_block(loader->dataset, loader->blocks[i]);
}

static Status add_cut(Loader *loader, size_t i, uint64_t from, uint64_t to, Error *err) {
    const Selector *selector = &loader->options.selector;
    if (selector_candidates(selector, block_at(loader, i)) == 0) return OK;
    TRY(block_load(&loader->block, loader->dataset, loader->blocks[i], err));
    return pool_add_cut(&loader->pool, selector, &loader->block, from, to, err);
}

static void pass_whole_blocks(Loader *loader) {
    for (uint64_t positions = 0; loader->next_block < loader->block_count; loader->next_block++) {
        positions += block_at(loader, loader->next_block)->positions;
        if (positions > loader->window_size) break;
    }
}

static Status outside(const Loader *loader, Error *err) {
    return error_set(err, ERR_FORMAT, "%s: the saved place lies outside this data set",
                     dataset_path(loader->dataset));
}

static Status replay_whole_blocks(Loader *loader, Error *err) {
    const uint64_t to_pass = loader->next_block == 0 ? loader->cursor.window : 0;
    for (uint64_t i = 0; i < to_pass && loader->next_block < loader->block_count; i++)
        pass_whole_blocks(loader);
    const size_t first = loader->next_block;
    if (first == loader->block_count) return outside(loader, err);
    pass_whole_blocks(loader);
    loader->is_last_window = loader->next_block == loader->block_count;
    for (size_t i = first; i < loader->next_block; i++) TRY(add_cut(loader, i, 0, UINT64_MAX, err));
    return OK;
}

/* The lanes change places each epoch, so none is left with the same part of a small data set. */
static uint64_t seat(const Loader *loader) {
    return ((uint64_t)loader->options.lane + loader->cursor.epoch) %
           (uint64_t)loader->options.lanes;
}

/* Stretches are taken in rising order. */
static Status add_stretch(Loader *loader, uint64_t from, uint64_t to, Error *err) {
    for (; loader->candidates_before < to; loader->next_block++) {
        const uint64_t first = loader->candidates_before;
        const uint64_t end = first + selector_candidates(&loader->options.selector,
                                                         block_at(loader, loader->next_block));
        if (end > from)
            TRY(add_cut(loader, loader->next_block, MAX(from, first) - first, to - first, err));
        if (end > to) break;
        loader->candidates_before = end;
    }
    return OK;
}

/* A rank's batch norm sees only its own lanes, so each window should mix many blocks. */
static Status replay_stretches(Loader *loader, Error *err) {
    const uint64_t lanes = (uint64_t)loader->options.lanes, window = loader->cursor.window;
    const uint64_t windows = MAX(DIV_UP(loader->candidates, lanes * loader->window_size), 1);
    const uint64_t each = loader->window_size / STRETCH, in_epoch = lanes * windows * each;
    if (window >= windows) return outside(loader, err);
    loader->is_last_window = window == windows - 1;
    for (uint64_t i = 0; i < each; i++) {
        const __uint128_t stretch = (window * each + i) * lanes + seat(loader);
        TRY(add_stretch(loader, (uint64_t)(stretch * loader->candidates / in_epoch),
                        (uint64_t)((stretch + 1) * loader->candidates / in_epoch), err));
    }
    return OK;
}

/* Puts `count` places of the pool, `step` apart from `first`, in a seeded order. */
static Status shuffle(Loader *loader, uint32_t first, uint32_t step, uint32_t count, Error *err) {
    TRY(array_reserve(&loader->order, &loader->order_capacity, (size_t)count + PREFETCH_DISTANCE,
                      sizeof *loader->order, err));
    const uint64_t epoch_seed = rng_mix(~loader->options.seed) + loader->cursor.epoch;
    Rng rng = rng_seeded(epoch_seed, loader->cursor.window + (seat(loader) << 48));
    uint32_t *order = loader->order;
    Rng ahead = rng; /* Makes the same draws early, to fetch their places. */
    for (int i = 0; i < PREFETCH_DISTANCE; i++) rng_next(&ahead);
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&order[rng_below(&ahead, i + 1 + PREFETCH_DISTANCE)], 1);
        const uint32_t other = (uint32_t)rng_below(&rng, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = first + i * step;
    }
    memset(order + count, 0, PREFETCH_DISTANCE * sizeof *order);
    loader->count = count;
    return OK;
}

static Status shuffle_resident(Loader *loader, Error *err) {
    if (loader->cursor.window > 0) return outside(loader, err);
    loader->is_last_window = true;
    const uint32_t first = (uint32_t)seat(loader), lanes = (uint32_t)loader->options.lanes;
    const uint32_t count = ((uint32_t)loader->options.resident->count + lanes - 1 - first) / lanes;
    return shuffle(loader, first, lanes, count, err);
}

static Status replay_and_shuffle(Loader *loader, bool follows_on, Error *err) {
    if (!follows_on) TRY(order_blocks(loader, err));
    loader->pool.count = 0;
    TRY(pool_reserve(&loader->pool, MIN(loader->window_size, loader->candidates), err));
    TRY(loader->options.lanes == 1 ? replay_whole_blocks(loader, err)
                                   : replay_stretches(loader, err));
    return shuffle(loader, 0, 1, (uint32_t)loader->pool.count, err);
}

static Status move_to_window(Loader *loader, LoaderCursor cursor, bool follows_on, Error *err) {
    loader->cursor = cursor;
    loader->is_filled = false;
    TRY(loader->options.resident ? shuffle_resident(loader, err)
                                 : replay_and_shuffle(loader, follows_on, err));
    loader->is_filled = cursor.offset <= loader->count;
    return loader->is_filled ? OK : outside(loader, err);
}

LoaderCursor loader_tell(const Loader *loader) { return loader->cursor; }

Status loader_seek(Loader *loader, LoaderCursor cursor, Error *err) {
    return move_to_window(loader, cursor, false, err);
}

/* Moves on until the window has a sample left. A lane meets a given game in about one epoch of
 * `lanes`, so it takes many empty ones to show that there is none. */
static Status refill(Loader *loader, Error *err) {
    const int lanes = loader->options.lanes;
    if (!loader->is_filled) TRY(loader_seek(loader, loader->cursor, err));
    for (int epochs_ended = 0; loader->cursor.offset == loader->count;) {
        const LoaderCursor was = loader->cursor;
        if (!loader->is_last_window)
            TRY(move_to_window(loader, (LoaderCursor){was.epoch, was.window + 1, 0}, true, err));
        else if (++epochs_ended < 2 * lanes * lanes)
            TRY(loader_seek(loader, (LoaderCursor){was.epoch + 1, 0, 0}, err));
        else
            return error_set(err, ERR_FORMAT,
                             "%s: no position of the %s split has the targets that are needed",
                             dataset_path(loader->dataset), split_name(loader->options.split));
    }
    return OK;
}

static void gather(const Loader *loader, Sample *samples, size_t count) {
    const SamplePool *pool = loader->options.resident ? loader->options.resident : &loader->pool;
    const uint32_t *order = loader->order + loader->cursor.offset;
    const char *from = pool->samples;
    const size_t stride = pool->stride;
    for (size_t i = 0; i < count; i++) {
        const char *later = from + order[i + PREFETCH_DISTANCE] * stride;
        __builtin_prefetch(later, 0, 2);
        __builtin_prefetch(later + stride - 1, 0, 2);
        sample_copy(&samples[i], from + order[i] * stride, stride);
    }
}

Status loader_next(Loader *loader, Sample *samples, size_t count, Error *err) {
    for (size_t done = 0; done < count;) {
        if (!loader->is_filled || loader->cursor.offset == loader->count) TRY(refill(loader, err));
        const size_t run = MIN(count - done, loader->count - loader->cursor.offset);
        if (samples) gather(loader, samples + done, run);
        loader->cursor.offset += run;
        done += run;
    }
    return OK;
}
