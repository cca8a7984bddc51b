/* movegen.h: legal moves, for standard chess and Chess960 alike. */
#pragma once
#include "chess/board.h"

/* The most known in a game is 218. This bounds set-up positions too: 9 queens, 6 rooks, a king. */
enum { MAX_MOVES = 336 };

typedef struct {
    Move moves[MAX_MOVES];
    int count;
} MoveList;

/* The order depends on the position alone. */
void movegen_legal(const Board *b, MoveList *list);
bool movegen_has_move(const Board *b);
/* The move's place in the list, or -1. */
int move_list_find(const MoveList *list, Move m);

/* Takes any 16 bits, and generates nothing. True exactly for the moves of movegen_legal. */
bool move_is_legal(const Board *b, Move m);

bool move_mates(const Board *b, Move legal_move);

/* The number of move sequences of that length. */
uint64_t movegen_perft(const Board *b, int depth);

/* For searches that generate in stages: what restricts the side to move, worked out once. */
typedef struct {
    Bitboard checkers, pinned;
} KingSafety;

KingSafety movegen_king_safety(const Board *b);
/* Each writes legal moves at `out` and returns the end. Noisy: captures and promotions. */
Move *movegen_noisy(const Board *b, KingSafety safety, Move *out);
Move *movegen_quiet(const Board *b, KingSafety safety, Move *out);
/* The quiet moves in which the piece that moves gives check. */
Move *movegen_quiet_checks(const Board *b, KingSafety safety, Move *out);
