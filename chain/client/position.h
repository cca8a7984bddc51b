/* position.h: boards, moves and results as the contracts number them. */
#pragma once
#include "chain/evm/word.h"
#include "chess/movegen.h"

typedef enum { RESULT_NONE, RESULT_WHITE, RESULT_BLACK, RESULT_DRAW, RESULT_VOID } ChainResult;
/* Those before these are the board's own endings, then resignation. */
enum { ENDING_TIMEOUT = 7, ENDING_AGREED, ENDING_NO_SHOW, ENDING_CANCELLED, ENDING_ABANDONED };
enum { ENDING_LAST = ENDING_ABANDONED };

/* What `Games` and `Teams` both say of a game's progress. */
typedef struct {
    uint64_t id;
    uint64_t created_block; /* As the contract saw it: see blocks_locate. */
    uint32_t public_plies;
    Word board; /* After those plies. */
    ChainResult result;
    int ending;
} PublicRecord;

Word position_word(const Board *board);
uint16_t position_move_number(Move move);
/* In the contracts' order, where a move's place is the index that gets sealed. */
void position_legal_moves(const Board *board, MoveList *list);
/* MOVE_NONE if no legal move has that number. */
Move position_find_move(const Board *board, uint64_t number);

/* "1-0", "0-1", "1/2-1/2", or "*" for a game that is void or not over. */
const char *position_result_text(ChainResult result);
const char *position_ending_name(int ending); /* NULL while the game goes on. */
const char *position_side_name(Color side);   /* "white" or "black" */
