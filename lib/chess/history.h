/* history.h: the boards that came before a position, kept as the moves that undo it. */
#pragma once
#include "chess/game.h"
#include "chess/packed.h"

enum { HISTORY_BOARDS = 8, HISTORY_MOVES = HISTORY_BOARDS - 1 };

/* In each field, entry 0 is the latest. */
typedef struct {
    unsigned captured : 3 * HISTORY_MOVES; /* The PieceType that stood on each move's to-square. */
    unsigned length : 3;                   /* Of `moves`. */
    unsigned repeats : HISTORY_BOARDS;     /* A bit for each board that had occurred before. */
    Move moves[HISTORY_MOVES];             /* MOVE_NONE is a search's pass. */
    bool from_start;                       /* The game began from the standard position. */
} BoardHistory;

/* Of a game's first position. An en-passant square tells the move before it. */
BoardHistory history_begin(const PackedBoard *board);
BoardHistory history_of_game(const Game *game);

/* `repeats` speaks of the position after the move. */
static inline void history_push(BoardHistory *history, Move move, PieceType on_target,
                                bool repeats) {
    for (int i = HISTORY_MOVES - 1; i > 0; i--) history->moves[i] = history->moves[i - 1];
    history->moves[0] = move;
    history->captured = (history->captured << 3 | on_target) & ((1u << 3 * HISTORY_MOVES) - 1);
    history->repeats = (uint8_t)(history->repeats << 1 | repeats);
    history->length += history->length < HISTORY_MOVES;
}

/* The same for a move, or a pass, that is about to be played on `before`. */
static inline void history_play(BoardHistory *history, const Board *before, Move move,
                                bool repeats) {
    history_push(history, move, piece_type(before->squares[move_to(move)]), repeats);
}

/* Whether *now equals an earlier hash with the same side to move, at most `reach` places back. */
static inline bool hash_repeats(const Hash *now, size_t reach) {
    for (size_t back = 4; back <= reach; back += 2)
        if (*(now - back) == *now) return true;
    return false;
}

typedef struct {
    Bitboard pieces[COLOR_COUNT][PIECE_TYPE_COUNT];
    bool repeats;
} PastBoard;

/* Writes `board` and the count - 1 before it, count <= HISTORY_BOARDS. As in lc0, those from before
 * the game are empty if it began from the standard position, and else copies of the oldest. */
void history_boards(const BoardHistory *history, const Board *board, int count, PastBoard *boards);
