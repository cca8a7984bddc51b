/* puzzle_set.h: Lichess puzzles and EPD test suites in memory. A set does not change once read. */
#pragma once
#include "base/buffer.h"
#include "chess/packed.h"
#include "match/skips.h"

enum { PUZZLE_MAX_PLIES = 128, PUZZLE_MAX_COUNT = 1 << 24 };

/* Either a line, whose first move is the opponent's, or one position with moves to find and avoid.
 */
typedef struct {
    PackedBoard start;
    size_t first_move; /* In the set's moves: the line, then the best moves, then those to avoid. */
    size_t id, themes; /* In the set's text. Themes are separated by spaces. */
    uint8_t plies, best_count, avoid_count;
    uint16_t rating; /* 0 if it has none. */
} Puzzle;

typedef struct {
    Puzzle *puzzles;
    size_t count, capacity;
    Move *moves;
    size_t move_count, move_capacity;
    Buffer text;
    Skips skips;
} PuzzleSet;

/* Reads up to max_count (0: all) from a CSV or an EPD file, told by content. Damaged entries are
 * skipped, and a file with nothing else is an error. On failure the set is empty. */
MUST_CHECK Status puzzle_set_read(const char *path, size_t max_count, PuzzleSet *set, Error *err);
void puzzle_set_free(PuzzleSet *set);
