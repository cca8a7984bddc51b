#include "chess/score.h"

#include <stdlib.h>

static void take_sign(TextSpan *text, WrittenScore *score) {
    if (score->is_signed) return;
    score->is_negative = span_take(text, '-') || span_take_prefix(text, "−");
    score->is_signed = score->is_negative || span_take(text, '+');
}

bool score_take(TextSpan *text, WrittenScore *score) {
    TextSpan rest = span_trim(*text);
    *score = (WrittenScore){0};
    take_sign(&rest, score);
    if (!span_starts_with_digit(rest)) {
        score->is_mate = span_take_prefix(&rest, "mate ") || span_take_any(&rest, "#Mm");
        take_sign(&rest, score);
    }
    const long whole = span_take_number(&rest);
    if (whole < 0) return false;
    score->has_point = span_take(&rest, '.');
    score->thousandths = 1000 * (int64_t)whole + (score->has_point ? span_take_fraction(&rest) : 0);
    *text = rest;
    return true;
}

WhiteEval score_to_eval(WrittenScore score, int unit_cp, Color mated) {
    if (score.is_mate && score.thousandths == 0 && !score.is_signed)
        return eval_from_mate(color_other(mated), 0);
    if (score.is_mate)
        return eval_from_mate(score.is_negative ? BLACK : WHITE,
                              (unsigned long)score.thousandths / 1000);
    const long cp = (score.thousandths * unit_cp + 500) / 1000;
    return eval_from_cp(score.is_negative ? -cp : cp);
}

WhiteEval eval_from_engine(long score, int mate, int pawn_value) {
    const long size = labs(score), plies = mate - size;
    if (plies >= 0 && plies <= MAX_CODED_PLIES)
        return eval_from_mate(score > 0 ? WHITE : BLACK, (unsigned long)(plies + 1) / 2);
    if (pawn_value == 100) return eval_from_cp(score);
    const long cp = (size * 100 + pawn_value / 2) / pawn_value;
    return eval_from_cp(score < 0 ? -cp : cp);
}

int16_t eval_to_engine(WhiteEval eval, int pawn_value) {
    int size = MIN((abs(eval) * pawn_value + 50) / 100, EVAL_MAX_CP);
    if (eval_is_mate(eval))
        size = STOCKFISH_MATE - CLAMP(2 * eval_mate_moves(eval) - (eval > 0), 0, MAX_CODED_PLIES);
    return (int16_t)(eval < 0 ? -size : size);
}
