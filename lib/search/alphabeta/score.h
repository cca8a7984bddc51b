/* score.h: alpha-beta's scores, for the side to move: centipawns, then tablebase wins, then mates.
 * The last two lose a point for each ply from the root. */
#pragma once
#include <stdbool.h>
#include <stdlib.h>

enum {
    SCORE_DECISIVE = 30000,
    SCORE_TABLEBASE = 31000,
    SCORE_SLOWEST_MATE = 31500,
    SCORE_MATE = 32000,
    SCORE_INFINITE = 32001,
    SCORE_NONE = 32002,
};

static inline bool score_is_decisive(int score) { return abs(score) >= SCORE_DECISIVE; }
static inline bool score_is_loss(int score) { return score <= -SCORE_DECISIVE; }
static inline int score_mated_at(int ply) { return ply - SCORE_MATE; }
