/* position_stack.h: the line that a search is looking at, with as much of the game as repetitions
 * need. */
#pragma once
#include "chess/game.h"
#include "chess/sample.h"

enum {
    POSITION_STACK_MAX_PLY = 126,
    POSITION_STACK_HISTORY = 100, /* Anything older is cut off by the fifty-move rule. */
};

typedef struct {
    int ply; /* 0 at the root. */
    Board boards[POSITION_STACK_MAX_PLY + 1];
    Hash hashes[POSITION_STACK_HISTORY + POSITION_STACK_MAX_PLY +
                1];                                 /* The root's is at POSITION_STACK_HISTORY. */
    Move moves[2 + POSITION_STACK_MAX_PLY];         /* The first from the root is at 2. */
    uint8_t reversible[POSITION_STACK_MAX_PLY + 1]; /* How far back a position could repeat. */
    uint16_t elo[COLOR_COUNT];
    BoardHistory root_history;
    Clocks clocks; /* Unknown at the start. Once set, they stand still during the search. */
} PositionStack;

void positions_start(PositionStack *t, const Game *game, int mover_elo, int opponent_elo);

static inline const Board *positions_board(const PositionStack *t) { return &t->boards[t->ply]; }
static inline Hash positions_hash(const PositionStack *t) {
    return t->hashes[POSITION_STACK_HISTORY + t->ply];
}
static inline Move positions_last_move(const PositionStack *t) { return t->moves[t->ply + 1]; }

/* Plays a legal move, or passes for MOVE_NONE. Needs ply < POSITION_STACK_MAX_PLY. */
static inline void positions_push(PositionStack *t, Move m) {
    const int ply = t->ply;
    Board *before = &t->boards[ply], *after = before + 1;
    *after = *before;
    if (m == MOVE_NONE)
        board_make_null_move(after);
    else
        board_make(after, m);
    t->hashes[POSITION_STACK_HISTORY + ply + 1] =
        zobrist_update(positions_hash(t), before, m, after);
    t->moves[2 + ply] = m;
    t->reversible[ply + 1] = m != MOVE_NONE && after->halfmove_clock ? t->reversible[ply] + 1 : 0;
    t->ply++;
}

static inline void positions_pop(PositionStack *t) { t->ply--; }

/* By repetition, fifty moves or material; not stalemate. Repeating a position of the search itself
 * is enough, since the side that chose to can do so again. */
bool positions_is_draw(const PositionStack *positions);
/* The last position as a network sees it. */
void positions_sample(const PositionStack *t, Sample *sample);
