/* reader.h: reads a split once, in stored order, as samples or as whole games. Use one way
 * on a given reader. A reader belongs to one thread at a time. */
#pragma once
#include <stddef.h>

#include "chess/record.h"
#include "chess/sample.h"
#include "shard/dataset.h"
#include "shard/position_filter.h"

typedef struct ShardReader ShardReader;

/* The data set must outlive the reader. */
MUST_CHECK Status shard_reader_open(const Dataset *dataset, Split split, ShardReader **out,
                                    Error *err);
void shard_reader_close(ShardReader *reader); /* Accepts NULL. */

/* From the next game on, hides what the filter does not want. It must outlive the reader. */
void shard_reader_set_filter(ShardReader *reader, const PositionFilter *filter);

/* Fills `capacity` samples, or fewer at the end of the split, where *count falls to 0. */
MUST_CHECK Status shard_read_samples(ShardReader *reader, Sample *samples, size_t capacity,
                                     size_t *count, Error *err);

/* A game's positions that are not hidden. The `game` and `ply` that users see are game_id_text(&id)
 * and each sample's board.ply. */
typedef struct {
    GameId id;
    const Sample *samples; /* The reader's own, valid until the next call. */
    size_t count;
} GameSamples;

/* The next game that has any. The count is 0 at the end. */
MUST_CHECK Status shard_read_game_samples(ShardReader *reader, GameSamples *game, Error *err);
/* *game is the reader's own, valid until the next call, and NULL at the end. Its moves are legal.
 */
MUST_CHECK Status shard_read_game(ShardReader *reader, const GameRecord **game, Error *err);
/* The same game as it is stored, for stored_game_append(); its moves are not checked. False in
 * *found at the end. */
MUST_CHECK Status shard_read_stored(ShardReader *reader, StoredGame *game, bool *found, Error *err);
/* The split of the game last read. */
Split shard_reader_split(const ShardReader *reader);
