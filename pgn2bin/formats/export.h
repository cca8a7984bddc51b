/* export.h: the writers of other trainers' formats. Each leaves out what its format cannot hold. */
#pragma once
#include "base/buffer.h"
#include "chess/record.h"

typedef enum { LACKS_RESULT, LACKS_EVAL, LACKS_MOVE, HAS_CHESS960_RIGHTS, OMISSION_COUNT } Omission;

typedef struct {
    bool fills; /* A missing result is written as a draw, and a missing eval as 0. */
    int pawn_value;
    uint64_t written, omitted[OMISSION_COUNT]; /* Positions that are not hidden. */
    Buffer out;
    Buffer pending; /* What is not yet ready to go out. */
} Export;

static inline bool record_hides(const GameRecord *game, size_t i) {
    return game->streams & STREAM_HIDDEN && game->hidden[i];
}
static inline WhiteEval record_eval(const GameRecord *game, size_t i) {
    return game->streams & STREAM_EVALS ? game->evals[i] : EVAL_NONE;
}
static inline Move record_best(const GameRecord *game, size_t i) {
    return game->streams & STREAM_BEST ? game->best[i] : MOVE_NONE;
}

static inline bool export_omit(Export *export, Omission why) {
    export->omitted[why]++;
    return false;
}

/* Whether position i is shown and has a result and, if need be, an eval. Counts it either way. */
static inline bool export_admits(Export *export, const GameRecord *game, size_t i,
                                 bool needs_eval) {
    if (record_hides(game, i)) return false;
    if (!export->fills && game->info.outcome == OUTCOME_UNKNOWN)
        return export_omit(export, LACKS_RESULT);
    if (!export->fills && needs_eval && record_eval(game, i) == EVAL_NONE)
        return export_omit(export, LACKS_EVAL);
    export->written++;
    return true;
}

/* Each appends a game to `out`. */
void binpack_write(Export *export, const GameRecord *game);
void binpack_flush(Export *export); /* At the end. */
void bullet_write(Export *export, const GameRecord *game);
void viri_write(Export *export, const GameRecord *game);
void lc0_write(Export *export, const GameRecord *game); /* One chunk, uncompressed. */
