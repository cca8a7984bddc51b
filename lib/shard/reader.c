#include "shard/reader.h"

#include <stdlib.h>
#include <string.h>

#include "shard/block.h"

struct ShardReader {
    const Dataset *dataset;
    Split split;
    size_t next_block;
    size_t delivered, replayed; /* Of `samples`. */
    Block block;
    union {
        Sample samples[RECORD_MAX_PLIES];
        GameRecord record;
    };
};

Status shard_reader_open(const Dataset *dataset, Split split, ShardReader **out, Error *err) {
    if (!(*out = calloc(1, sizeof **out))) return error_no_memory(err);
    (*out)->dataset = dataset;
    (*out)->split = split;
    return OK;
}

void shard_reader_close(ShardReader *reader) { free(reader); }

void shard_reader_set_filter(ShardReader *reader, const PositionFilter *filter) {
    reader->block.filter = position_filter_is_on(filter) ? filter : NULL;
}

Split shard_reader_split(const ShardReader *reader) { return reader->block.place->split; }

/* Afterwards the block has a game, unless the split is at its end. */
static Status advance(ShardReader *reader, Error *err) {
    while (!block_has_game(&reader->block) &&
           reader->next_block < dataset_block_count(reader->dataset)) {
        const size_t index = reader->next_block++;
        if (block_is_in(dataset_block(reader->dataset, index), reader->split))
            TRY(block_load(&reader->block, reader->dataset, index, err));
    }
    return OK;
}

Status shard_read_samples(ShardReader *reader, Sample *samples, size_t capacity, size_t *count,
                          Error *err) {
    for (*count = 0; *count < capacity;) {
        if (reader->delivered == reader->replayed) {
            TRY(advance(reader, err));
            if (!block_has_game(&reader->block)) break;
            reader->delivered = 0;
            TRY(block_next_samples(&reader->block, reader->samples, sizeof(Sample),
                                   &reader->replayed, err));
        }
        const size_t run = MIN(capacity - *count, reader->replayed - reader->delivered);
        memcpy(samples + *count, reader->samples + reader->delivered, run * sizeof *samples);
        reader->delivered += run;
        *count += run;
    }
    return OK;
}

Status shard_read_stored(ShardReader *reader, StoredGame *game, bool *found, Error *err) {
    *found = false;
    TRY(advance(reader, err));
    *found = block_has_game(&reader->block);
    return *found ? block_next_game(&reader->block, game, err) : OK;
}

Status shard_read_game_samples(ShardReader *reader, GameSamples *game, Error *err) {
    StoredGame stored;
    game->samples = reader->samples;
    game->count = 0;
    for (bool found; game->count == 0; game->id = stored.id) {
        TRY(shard_read_stored(reader, &stored, &found, err));
        if (!found) return OK;
        if (!stored_game_to_samples(&stored, reader->samples, sizeof(Sample), &game->count))
            return block_damaged(&reader->block, "a game cannot be replayed", err);
    }
    return OK;
}

Status shard_read_game(ShardReader *reader, const GameRecord **game, Error *err) {
    StoredGame stored;
    bool found;
    *game = NULL;
    TRY(shard_read_stored(reader, &stored, &found, err));
    if (!found) return OK;
    if (!stored_game_to_record(&stored, &reader->record))
        return block_damaged(&reader->block, "a game holds an illegal move or position", err);
    *game = &reader->record;
    return OK;
}
