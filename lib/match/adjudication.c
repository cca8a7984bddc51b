#include "match/adjudication.h"

#include <stdlib.h>

#include "base/number_list.h"

Status adjudication_parse(const char *draw, const char *resign, Adjudication *out, Error *err) {
    int64_t level[3] = {0}, lead[2] = {0};
    if (draw) TRY(parse_count_list("draw", "FROM,MOVES,CP", draw, level, err));
    if (resign) TRY(parse_count_list("resign", "MOVES,CP", resign, lead, err));
    if (resign && lead[1] == 0)
        return error_set(err, ERR_USAGE, "--resign needs a lead above zero");
    *out = (Adjudication){level[0], level[1], level[2], lead[0], lead[1]};
    return OK;
}

void adjudication_count(ScoreRuns *runs, const Adjudication *rules, const Board *board,
                        const Choice *choice) {
    const SearchScore score = choice->score;
    const int64_t cp = !score.is_mate ? score.value : score.value > 0 ? INT32_MAX : -INT32_MAX;
    const bool level = choice->has_score && llabs(cp) <= rules->draw_cp &&
                       board->fullmove_number >= rules->draw_from;
    runs->level_plies = level ? runs->level_plies + 1 : 0;
    for (int side = WHITE; side <= BLACK; side++) {
        const bool leads =
            choice->has_score && (side == board->side ? cp : -cp) >= rules->resign_cp;
        runs->leading_plies[side] = leads ? runs->leading_plies[side] + 1 : 0;
    }
}

Outcome adjudication_outcome(const ScoreRuns *runs, const Adjudication *rules) {
    const int64_t lead = MAX(runs->leading_plies[WHITE], runs->leading_plies[BLACK]);
    if (rules->resign_moves && lead >= 2 * rules->resign_moves)
        return lead == runs->leading_plies[WHITE] ? OUTCOME_WHITE_WINS : OUTCOME_BLACK_WINS;
    const bool is_drawn = rules->draw_moves && runs->level_plies >= 2 * rules->draw_moves;
    return is_drawn ? OUTCOME_DRAW : OUTCOME_UNKNOWN;
}
