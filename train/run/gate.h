/* gate.h: tests of play during training: puzzles, or a short match against the best net so far.
 * They are for the user to read, and never change the run. */
#pragma once
#include "base/json.h"
#include "match/arena.h"
#include "match/puzzle_set.h"

typedef struct {
    int64_t every; /* In steps. 0: no gate. */
    int64_t games, nodes;
    const char *puzzles; /* A file, or NULL. */
    int64_t max_puzzles;
} GateOptions;

/* Start from {0}. */
typedef struct {
    const GateOptions *options;
    PlayOptions play_options;
    uint64_t seed;
    PuzzleSet puzzles;
} Gate;

/* Reads the puzzles, so that a bad file shows at the start of a run. Keeps options. */
MUST_CHECK Status gate_open(Gate *gate, const GateOptions *options, PlayOptions play_options,
                            uint64_t seed, Error *err);
void gate_close(Gate *gate);

/* Adds the results to `fields`, and words for the log to `text`. A test that the options's flag
 * cuts short adds nothing. */
MUST_CHECK Status gate_run(const Gate *gate, const Net *net, const char *best_path, json_t *fields,
                           Buffer *text, Error *err);
