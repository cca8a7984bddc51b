/* picker.h: hands out legal moves, the likeliest refutation first, generating each kind only when
 * it is reached. */
#pragma once
#include "chess/movegen.h"
#include "search/alphabeta/history.h"

typedef enum {
    STAGE_TABLE_MOVE,
    STAGE_GENERATE_NOISY,
    STAGE_WINNING_NOISY,
    STAGE_KILLER,
    STAGE_GENERATE_QUIET,
    STAGE_QUIET,
    STAGE_LOSING_NOISY,
} PickerStage;

typedef enum { QUIET_ALL, QUIET_CHECKS, QUIET_NONE } QuietMoves;

typedef struct {
    const Board *board;
    KingSafety safety;
    const History *history;
    ContinuationRows context;
    Move table_move, killer;
    QuietMoves quiet; /* May be narrowed at any time. */

    PickerStage stage;
    int next, end;
    int losing_next, losing_end; /* Losing captures are parked at the front of `moves`. */
    Move moves[MAX_MOVES];
    int32_t scores[MAX_MOVES];
} Picker;

/* Whether the piece that moves gives check. Discovered checks are missed. */
static inline bool move_checks_directly(const Board *b, Move m) {
    const Bitboard reach = attacks_piece(b->squares[move_from(m)], move_to(m), board_occupied(b));
    return bb_has(reach, board_king(b, color_other(board_side(b))));
}

/* The two hints may be any 16 bits. */
void picker_start(Picker *p, const Board *b, KingSafety safety, const History *history,
                  ContinuationRows context, Move table_move, Move killer);
Move picker_next(Picker *p); /* MOVE_NONE at the end. */
/* From here on, leaves out the quiet moves that give no direct check. */
void picker_keep_checks(Picker *p);
