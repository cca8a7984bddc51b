/* game.h: one game as a shard stores it. docs/shard-format.md gives the bytes. */
#pragma once
#include "base/buffer.h"
#include "chess/record.h"
#include "shard/dataset.h"

/* A stored game whose sizes have been checked. The arrays point into its bytes, unaligned; those of
 * streams that it lacks are NULL. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    GameInfo info;
    GameId id;
    PackedBoard start;
    size_t plies, positions; /* Hidden positions included. */
    const uint8_t *moves, *evals, *clocks, *best, *hidden, *visits;
    size_t visit_bytes;
} StoredGame;

/* The record as it would be stored, without any stream that holds only "unknown". The arrays point
 * into the record and into `visits`, whose status the caller checks. It has no `bytes`. */
void stored_game_view(const GameRecord *record, Buffer *visits, StoredGame *game);
/* Appends that view. */
void stored_game_encode(Buffer *out, const GameRecord *record);
/* Reads the game at the start of `bytes`; false if it is malformed or longer than `available`. */
bool stored_game_parse(const uint8_t *bytes, size_t available, StoredGame *game);
/* Appends a copy for stored_game_parse(), as the fields now have it. `bytes` would not do for that:
 * in a block, a game's number counts on from the last. */
void stored_game_append(Buffer *out, const StoredGame *game);

/* The same two for the games of a block. A game with no id is given `spare_number`. */
bool stored_game_parse_next(const uint8_t *bytes, size_t available, uint64_t *last_number,
                            StoredGame *game);
void stored_game_append_next(Buffer *out, const StoredGame *game, uint64_t spare_number,
                             uint64_t *last_number);
size_t stored_game_max_size(const StoredGame *game); /* Of what is appended. */

DatasetCounts stored_game_counts(const StoredGame *game);
/* Of the start position, without its move counters, and the moves. */
uint64_t stored_game_hash(const StoredGame *game);

bool stored_game_has_valid_start(const StoredGame *game);
/* Replays the game into at most game->positions samples, without generating moves. They lie
 * `stride` bytes apart: sizeof(Sample), or the offset of `context` or `visits` to end them there.
 * False if a move or the start position is impossible. */
bool stored_game_to_samples(const StoredGame *game, void *samples, size_t stride, size_t *count);
/* The same checks, and also that every move and label is legal. */
bool stored_game_to_record(const StoredGame *game, GameRecord *record);

void dataset_counts_add(DatasetCounts *total, DatasetCounts more);
