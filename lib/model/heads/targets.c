#include "model/heads/targets.h"

#include <math.h>

int target_source(const Head *head, const Sample *sample) {
    const bool has[TARGET_SOURCE_COUNT] = {
        [TARGET_PLAYED] = sample->move != MOVE_NONE,
        [TARGET_BEST] = sample->best != MOVE_NONE,
        [TARGET_VISITS] = sample->visit_count > 0,
    };
    for (int i = 0; i < head->source_count; i++)
        if (has[head->sources[i]]) return head->sources[i];
    return -1;
}

static void add_move(MoveTarget *target, const MoveList *legal, Move move, float amount) {
    const int index = move_list_find(legal, move);
    if (index < 0 || amount == 0) return;
    target->index[target->count] = index;
    target->share[target->count++] = amount;
}

void target_moves(const Head *head, const Sample *sample, const MoveList *legal, MoveTarget *out) {
    out->count = 0;
    const int source = target_source(head, sample);
    if (source == TARGET_PLAYED) add_move(out, legal, sample->move, 1);
    if (source == TARGET_BEST) add_move(out, legal, sample->best, 1);
    for (int i = 0; source == TARGET_VISITS && i < MIN(sample->visit_count, SAMPLE_MAX_VISITS); i++)
        add_move(out, legal, sample->visits[i].move, sample->visits[i].count);
    float total = 0;
    for (int i = 0; i < out->count; i++) total += out->share[i];
    for (int i = 0; i < out->count; i++) out->share[i] /= total;
}

void wdl_from_value(float value, float wdl[3]) {
    /* Two fair games, each won with probability (1 + value) / 2: a level position is half a draw.
     */
    const float won = (1 + value) / 2, lost = (1 - value) / 2;
    wdl[0] = won * won;
    wdl[1] = 2 * won * lost;
    wdl[2] = lost * lost;
}

static float value_of_eval(const Head *head, WhiteEval eval) {
    if (eval_is_mate(eval)) return eval > 0 ? 1.0f : -1.0f;
    return tanhf((float)eval / head->eval_scale);
}

static bool is_in_check(const PackedBoard *board) {
    const Color us = (Color)board->side;
    const Square king = bb_first(packed_type(board, KING) & packed_color(board, us));
    const Bitboard occupied = packed_occupied(board), queens = packed_type(board, QUEEN);
    const Bitboard attackers =
        (attacks_pawn(us, king) & packed_type(board, PAWN)) |
        (attacks_knight(king) & packed_type(board, KNIGHT)) |
        (attacks_bishop(king, occupied) & (packed_type(board, BISHOP) | queens)) |
        (attacks_rook(king, occupied) & (packed_type(board, ROOK) | queens));
    return (attackers & packed_color(board, color_other(us))) != 0;
}

/* On the packed board, because the loader asks this of every sample. */
static bool is_quiet(const Sample *sample) {
    const Move move = sample->best != MOVE_NONE ? sample->best : sample->move;
    const Bitboard theirs = packed_color(&sample->board, color_other((Color)sample->board.side));
    if (move != MOVE_NONE && (bb_square(move_to(move)) & theirs)) return false;
    return move_kind(move) != MOVE_PROMOTION && move_kind(move) != MOVE_EN_PASSANT &&
           !is_in_check(&sample->board);
}

bool target_wdl(const Head *head, const Sample *sample, float wdl[3]) {
    const bool has_eval = sample->eval != EVAL_NONE && head->eval_share > 0;
    const bool has_result = sample->outcome != OUTCOME_UNKNOWN && head->eval_share < 1;
    if ((!has_eval && !has_result) || (head->quiet_only && !is_quiet(sample))) return false;
    const float eval_share = !has_eval ? 0 : !has_result ? 1 : head->eval_share;
    const bool white_moves = sample->board.side == WHITE;

    const float value = has_eval ? value_of_eval(head, sample->eval) : 0;
    wdl_from_value(white_moves ? value : -value, wdl);
    for (int i = 0; i < 3; i++) wdl[i] *= eval_share;
    const bool mover_won = (sample->outcome == OUTCOME_WHITE_WINS) == white_moves;
    wdl[sample->outcome == OUTCOME_DRAW ? 1 : mover_won ? 0 : 2] += 1 - eval_share;
    return true;
}
