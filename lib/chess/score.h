/* score.h: evaluations as other programs write them, before their unit and side are known. */
#pragma once
#include "chess/sample.h"
#include "chess/span.h"

typedef enum { UNIT_UNSTATED, UNIT_CP, UNIT_PAWNS } EvalUnit;
typedef enum { SIDE_UNSTATED, SIDE_WHITE, SIDE_MOVER } LabelSide;

/* What the user has said of an input's evals. */
typedef struct {
    int unit; /* An EvalUnit. */
    int side; /* A LabelSide. */
} EvalConventions;

typedef struct {
    int64_t thousandths; /* Of the number, or of the distance to a mate. Never negative. */
    bool is_mate, is_signed, is_negative, has_point;
} WrittenScore;

/* Takes "31", "-0.17", "#-3", "+M3" or "mate -3". */
bool score_take(TextSpan *text, WrittenScore *score);
/* In the score's own point of view. A mate in 0 with no sign is lost by `mated`, where WHITE stands
 * for the side whose view it is. */
WhiteEval score_to_eval(WrittenScore score, int unit_cp, Color mated);

/* Between White's view and the mover's, either way. */
static inline WhiteEval eval_seen_by(Color mover, WhiteEval eval) {
    return mover == WHITE || eval == EVAL_NONE ? eval : (WhiteEval)-eval;
}

/* Engines code a mate as a large score less its plies: 32000 in Stockfish, and 32767 in EPD. A pawn
 * is worth `pawn_value` of their units. */
enum { STOCKFISH_MATE = 32000, EPD_MATE = 32767, MAX_CODED_PLIES = 999 };
enum { STOCKFISH_NO_SCORE = 32002 }; /* A filler, which trainers skip. */
WhiteEval eval_from_engine(long score, int mate, int pawn_value);
/* `eval` is the mover's, and not EVAL_NONE. */
int16_t eval_to_engine(WhiteEval eval, int pawn_value);
