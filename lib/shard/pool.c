#include "shard/pool.h"

#include <stdlib.h>

#include "base/memory.h"

_Static_assert(offsetof(Sample, visits) == CACHE_LINE_BYTES, "a random read should cost one miss");

/* A game is replayed in place before it is known how much of it stays. */
enum { ROOM_FOR_A_GAME = RECORD_MAX_PLIES + 1 };

Status pool_reserve(SamplePool *pool, size_t count, Error *err) {
    if (count <= pool->capacity && pool->samples) return OK;
    const size_t capacity = count + count / 8;
    if (capacity > INT32_MAX) return error_no_memory(err);
    char *samples = memory_uncleared((capacity + ROOM_FOR_A_GAME) * pool->stride, CACHE_LINE_BYTES);
    if (!samples) return error_no_memory(err);
    if (pool->samples) memcpy(samples, pool->samples, pool->count * pool->stride);
    free(pool->samples);
    pool->samples = samples;
    pool->capacity = capacity;
    return OK;
}

Status pool_add_cut(SamplePool *pool, const Selector *selector, Block *block, uint64_t from,
                    uint64_t to, Error *err) {
    const size_t most = pool->count + block->place->positions;
    size_t end;
    TRY(selector_cut(selector, block, from, to, &end, err));
    for (SelectedGame game; block->at < end;) {
        TRY(pool_reserve(pool, pool->count, err));
        TRY(selector_next_game(selector, block, pool->samples + pool->count * pool->stride,
                               pool->stride, &game, err));
        pool->count += game.kept;
        if (pool->count > most)
            return block_damaged(block, "it holds more than its index says", err);
    }
    return OK;
}

static Status add_blocks(SamplePool *pool, const Selector *selector, const Dataset *dataset,
                         Split split, Block *block, Error *err) {
    for (size_t i = 0; i < dataset_block_count(dataset); i++) {
        const BlockPlace *place = dataset_block(dataset, i);
        if (!block_is_in(place, split) || selector_candidates(selector, place) == 0) continue;
        TRY(block_load(block, dataset, i, err));
        TRY(pool_add_cut(pool, selector, block, 0, UINT64_MAX, err));
    }
    return OK;
}

Status pool_add_split(SamplePool *pool, const Selector *selector, const Dataset *dataset,
                      Split split, Error *err) {
    Block *block = calloc(1, sizeof *block);
    const Status status =
        block ? add_blocks(pool, selector, dataset, split, block, err) : error_no_memory(err);
    free(block);
    return status;
}

void pool_free(SamplePool *pool) {
    free(pool->samples);
    *pool = (SamplePool){.stride = pool->stride};
}
