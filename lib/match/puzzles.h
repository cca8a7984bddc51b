/* puzzles.h: has an entrant solve a set of puzzles. A line is solved only if every move of the
 * solver's is found, though any move that mates ends it well. */
#pragma once
#include "match/arena.h"
#include "match/puzzle_set.h"

typedef enum { PUZZLE_UNTRIED, PUZZLE_FAILED, PUZZLE_SOLVED } PuzzleMark;

typedef struct {
    int64_t solved, total;
    int64_t forfeits[FORFEIT_COUNT]; /* Each of these is also a failed puzzle. */
} PuzzleScore;

/* Only the entrant and the set need to be given. The entrant's limit must not be a clock. */
typedef struct {
    const Entrant *entrant;
    const PuzzleSet *set;
    uint64_t seed;
    PlayOptions play_options;
    uint8_t *marks; /* Gets a PuzzleMark for each puzzle that is tried. */
    /* After each puzzle. Called one at a time, from any thread. */
    void (*on_progress)(void *context, const PuzzleScore *so_far);
    void *context;
} PuzzleTest;

/* A cancelled test succeeds, with a smaller total. */
MUST_CHECK Status puzzles_solve(const PuzzleTest *test, PuzzleScore *score, Error *err);
