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
    PackedBoard start;
    size_t plies, positions; /* Hidden positions included. */
    const uint8_t *moves, *evals, *clocks, *best, *hidden, *visits;
} StoredGame;

/* Appends the game. A stream that holds only "unknown" is left out. */
void stored_game_encode(Buffer *out, const GameRecord *record);
/* Reads the game at the start of `bytes`; false if it is malformed or longer than `available`. */
bool stored_game_parse(const uint8_t *bytes, size_t available, StoredGame *game);

DatasetCounts stored_game_counts(const StoredGame *game);
/* Of the start position, without its move counters, and the moves. */
uint64_t stored_game_hash(const StoredGame *game);

/* Replays the game into at most game->positions samples, without generating moves. They lie
 * `stride` bytes apart: sizeof(Sample), or offsetof(Sample, visits) to leave the visits out. False
 * if a move or the start position is impossible. */
bool stored_game_to_samples(const StoredGame *game, void *samples, size_t stride, size_t *count);
/* The same checks, and also that every move and label is legal. */
bool stored_game_to_record(const StoredGame *game, GameRecord *record);

void dataset_counts_add(DatasetCounts *total, DatasetCounts more);
