/* block.h: the blocks of an open data set, and the games in one. */
#pragma once
#include "shard/format.h"
#include "shard/position_filter.h"

typedef struct {
    uint64_t offset, checksum;
    uint32_t file, bytes, positions;
    Split split;
    uint64_t number_before; /* What its first game's number counts on from. */
    uint16_t moves, evals, results, best_moves, visits; /* How many of the positions have each. */
} BlockPlace;

size_t dataset_block_count(const Dataset *dataset);
const BlockPlace *dataset_block(const Dataset *dataset, size_t index);
const char *dataset_file_path(const Dataset *dataset, size_t file);
size_t dataset_file_count(const Dataset *dataset);
uint64_t dataset_bytes(const Dataset *dataset);

static inline bool block_is_in(const BlockPlace *place, Split split) {
    return split == SPLIT_ALL || place->split == split;
}

/* Zeroed, it is a block with no games left. */
typedef struct {
    const Dataset *dataset;
    const BlockPlace *place;
    const PositionFilter *filter; /* If set, games come with what it does not want hidden. */
    size_t size, at;
    uint64_t last_number;
    uint8_t hidden[RECORD_MAX_PLIES];
    uint8_t bytes[BLOCK_MAX_BYTES];
} Block;

/* Reads a block and checks it against the index. */
MUST_CHECK Status block_load(Block *block, const Dataset *dataset, size_t index, Error *err);
static inline bool block_has_game(const Block *block) { return block->at < block->size; }
MUST_CHECK Status block_next_game(Block *block, StoredGame *game, Error *err);
/* The next game, through stored_game_to_samples(). `samples` has room for RECORD_MAX_PLIES. */
MUST_CHECK Status block_next_samples(Block *block, void *samples, size_t stride, size_t *count,
                                     Error *err);
/* ERR_FORMAT, naming the file and the block. */
Status block_damaged(const Block *block, const char *cause, Error *err);

/* Reads exactly `size` bytes at `offset`. */
MUST_CHECK Status shard_read_at(int fd, void *out, size_t size, uint64_t offset, Error *err);
