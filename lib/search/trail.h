/* trail.h: the line that a search is looking at, with as much of the game as repetitions need. */
#pragma once
#include "chess/game.h"
#include "chess/sample.h"

enum {
    TRAIL_MAX_PLY = 126,
    TRAIL_HISTORY = 100, /* Anything older is cut off by the fifty-move rule. */
};

typedef struct {
    int ply; /* 0 at the root. */
    Board boards[TRAIL_MAX_PLY + 1];
    Hash hashes[TRAIL_HISTORY + TRAIL_MAX_PLY + 1]; /* The root's is at TRAIL_HISTORY. */
    Move moves[2 + TRAIL_MAX_PLY];                  /* The first from the root is at 2. */
    uint8_t reversible[TRAIL_MAX_PLY + 1];          /* How far back a position could repeat. */
    uint16_t elo[COLOR_COUNT];
} Trail;

void trail_start(Trail *trail, const Game *game, int mover_elo, int opponent_elo);

static inline const Board *trail_board(const Trail *t) { return &t->boards[t->ply]; }
static inline Hash trail_hash(const Trail *t) { return t->hashes[TRAIL_HISTORY + t->ply]; }
static inline Move trail_last_move(const Trail *t) { return t->moves[t->ply + 1]; }

/* Plays a legal move, or passes for MOVE_NONE. Needs ply < TRAIL_MAX_PLY. */
static inline void trail_push(Trail *t, Move m) {
    const int ply = t->ply;
    Board *before = &t->boards[ply], *after = before + 1;
    *after = *before;
    if (m == MOVE_NONE)
        board_pass_turn(after);
    else
        board_make(after, m);
    t->hashes[TRAIL_HISTORY + ply + 1] = zobrist_update(trail_hash(t), before, m, after);
    t->moves[2 + ply] = m;
    t->reversible[ply + 1] = m != MOVE_NONE && after->halfmove_clock ? t->reversible[ply] + 1 : 0;
    t->ply++;
}

static inline void trail_pop(Trail *t) { t->ply--; }

/* By repetition, fifty moves or material; not stalemate. Repeating a position of the search itself
 * is enough, since the side that chose to can do so again. */
bool trail_is_draw(const Trail *trail);
/* The last position as a network sees it. */
void trail_sample(const Trail *trail, Sample *sample);
