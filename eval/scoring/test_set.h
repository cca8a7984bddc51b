/* test_set.h: the positions that a player is scored on, with the games that led to them, a chunk at
 * a time. They come from a data set, or from a file of PGN or of FENs. */
#pragma once
#include "chess/game.h"
#include "match/skips.h"
#include "shard/dataset.h"
#include "shard/position_filter.h"

typedef struct {
    GameId id;
    PackedBoard start;
    size_t first_move;          /* In the chunk's moves, */
    size_t first_sample, count; /* and in its samples. */
} TestGame;

/* Start from {0}. */
typedef struct {
    TestGame *games;
    Move *moves;
    Sample *samples;
    uint16_t *plies; /* How far into its game each sample is. A board's own count can saturate. */
    size_t game_count, move_count, sample_count;
    size_t game_capacity, move_capacity, sample_capacity, ply_capacity;
} TestChunk;

void test_chunk_free(TestChunk *chunk);
/* Plays `game` on to one of the test game's samples. It starts afresh at the first of them. */
MUST_CHECK Status test_chunk_replay(const TestChunk *chunk, const TestGame *test, size_t sample,
                                    Game *game, Error *err);

typedef struct {
    const char *data, *file; /* One of the two. */
    Split split;
    PositionFilter filter;
    uint64_t max_positions, seed; /* Draws so many evenly from a data set; 0 takes them all. */
} TestSetOptions;

typedef struct {
    uint64_t wanted, in_data; /* Both 0 for a file, which is read only once. */
} TestSetSize;

typedef struct TestSet TestSet;

/* It is an error if a data set has no such position. Call test_set_close even after a failure. */
MUST_CHECK Status test_set_open(const TestSetOptions *options, TestSet **out, Error *err);
void test_set_close(TestSet *set); /* Accepts NULL. */
TestSetSize test_set_size(const TestSet *set);
const Skips *test_set_skips(const TestSet *set); /* A file's damaged games so far. */
/* Refills the chunk, which has no game at the end. */
MUST_CHECK Status test_set_next(TestSet *set, TestChunk *chunk, Error *err);
