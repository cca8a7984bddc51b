/* history.h: butterfly, capture and continuation history, which tell what moves tend to refute,
 * and correction history, by how much the net tends to be off in positions like this one. */
#pragma once
#include "chess/board.h"

enum { HISTORY_LIMIT = 16384, CORRECTION_SLOTS = 16384 };

typedef struct {
    int16_t scores[PIECE_LIMIT][SQUARE_COUNT]; /* By the piece moved and its target. */
} MoveScores;

typedef struct {
    int16_t quiet[COLOR_COUNT][SQUARE_COUNT][SQUARE_COUNT];
    MoveScores noisy[PIECE_TYPE_COUNT + 1];             /* By what is captured. */
    MoveScores continuation[PIECE_LIMIT][SQUARE_COUNT]; /* By an earlier move's piece and target. */
    /* By the side to move, then keyed by the pawns, White's other pieces, and Black's. */
    int16_t corrections[COLOR_COUNT][3][CORRECTION_SLOTS];
} History;

/* Rows of History.continuation for the moves one and two plies back. */
typedef struct {
    MoveScores *recent[2];
} ContinuationRows;

static inline bool move_is_noisy(const Board *b, Move m) {
    return move_kind(m) == MOVE_PROMOTION || move_is_capture(b, m);
}

static inline int history_of_quiet(const History *h, ContinuationRows context, const Board *b,
                                   Move m) {
    const Square from = move_from(m), to = move_to(m);
    const Piece piece = b->squares[from];
    return h->quiet[b->side][from][to] + context.recent[0]->scores[piece][to] +
           context.recent[1]->scores[piece][to];
}

static inline int history_of_noisy(const History *h, const Board *b, Move m) {
    return h->noisy[move_captured(b, m)].scores[b->squares[move_from(m)]][move_to(m)];
}

/* A negative bonus counts against the move. */
void history_reward(History *h, ContinuationRows context, const Board *b, Move m, int bonus);

/* Centipawns to add to the net's value. */
int history_correction(const History *h, const Board *b);
/* `error` is what a search of that depth found, less the corrected value. */
void history_learn_error(History *h, const Board *b, int error, int depth);
