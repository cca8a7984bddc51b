#include "search/alphabeta/picker.h"

#include "chess/see.h"

void picker_start(Picker *p, const Board *b, KingSafety safety, const History *history,
                  ContinuationRows context, Move table_move, Move killer) {
    p->board = b;
    p->safety = safety;
    p->history = history;
    p->context = context;
    p->table_move = table_move;
    p->killer = killer;
    p->quiet = QUIET_ALL;
    p->stage = STAGE_TABLE_MOVE;
    p->next = p->end = p->losing_next = p->losing_end = 0;
}

static void generate_noisy(Picker *p) {
    p->end = (int)(movegen_noisy(p->board, p->safety, p->moves) - p->moves);
    for (int i = 0; i < p->end; i++) {
        const Move m = p->moves[i];
        const bool queens = move_kind(m) == MOVE_PROMOTION && move_promotion(m) == QUEEN;
        const int gain = see_value(move_captured(p->board, m)) + queens * see_value(QUEEN);
        p->scores[i] = 24 * gain + history_of_noisy(p->history, p->board, m);
    }
}

static void generate_quiet(Picker *p) {
    const Board *b = p->board;
    const Color them = color_other(board_side(b));
    const Bitboard pawn_targets = attacks_pawns(them, board_pieces(b, them, PAWN));
    Move *out = p->moves + p->next;
    out = p->quiet == QUIET_ALL ? movegen_quiet(b, p->safety, out)
                                : movegen_quiet_checks(b, p->safety, out);
    p->end = (int)(out - p->moves);
    for (int i = p->next; i < p->end; i++) {
        const Move m = p->moves[i];
        p->scores[i] = history_of_quiet(p->history, p->context, b, m);
        /* History cannot see that a pawn attacks where this piece stands, or where it goes. */
        if (!bb_has(b->by_type[PAWN], move_from(m)))
            p->scores[i] += HISTORY_LIMIT *
                            (bb_has(pawn_targets, move_from(m)) - bb_has(pawn_targets, move_to(m)));
    }
}

/* Selection, not sorting: most nodes want only the first few. */
static Move take_best(Picker *p) {
    int32_t best = INT32_MIN; /* The score above the index, so one maximum finds both. */
    for (int i = p->next; i < p->end; i++) best = MAX(best, p->scores[i] * 512 + i);
    const int at = best & 511;
    const Move m = p->moves[at];
    p->moves[at] = p->moves[p->next];
    p->scores[at] = p->scores[p->next++];
    return m;
}

static Move next_winning_noisy(Picker *p) {
    while (p->next < p->end) {
        const Move m = take_best(p);
        if (m == p->table_move) continue;
        const bool underpromotes = move_kind(m) == MOVE_PROMOTION && move_promotion(m) != QUEEN;
        if (!underpromotes && see_ge(p->board, m, -40)) return m;
        p->moves[p->losing_end++] = m;
    }
    return MOVE_NONE;
}

static Move next_quiet(Picker *p) {
    while (p->quiet != QUIET_NONE && p->next < p->end) {
        const Move m = take_best(p);
        if (m != p->table_move && m != p->killer) return m;
    }
    return MOVE_NONE;
}

void picker_keep_checks(Picker *p) {
    if (p->quiet != QUIET_ALL) return;
    p->quiet = QUIET_CHECKS;
    if (p->stage != STAGE_QUIET) return;
    const int end = p->end;
    p->end = p->next;
    for (int i = p->next; i < end; i++) {
        if (!move_checks_directly(p->board, p->moves[i])) continue;
        p->moves[p->end] = p->moves[i];
        p->scores[p->end++] = p->scores[i];
    }
}

static bool is_playable(const Picker *p, Move m) {
    return m != MOVE_NONE && move_is_legal(p->board, m);
}

Move picker_next(Picker *p) {
    Move m;
    if (p->stage == STAGE_TABLE_MOVE) {
        p->stage++;
        if (is_playable(p, p->table_move)) return p->table_move;
    }
    if (p->stage == STAGE_GENERATE_NOISY) {
        p->stage++;
        generate_noisy(p);
    }
    if (p->stage == STAGE_WINNING_NOISY) {
        if ((m = next_winning_noisy(p))) return m;
        p->stage++;
    }
    if (p->stage == STAGE_KILLER) {
        p->stage++;
        m = p->killer;
        if (p->quiet != QUIET_ALL)
            p->killer = MOVE_NONE;
        else if (m != p->table_move && !move_is_noisy(p->board, m) && is_playable(p, m))
            return m;
    }
    if (p->stage == STAGE_GENERATE_QUIET) {
        p->stage++;
        if (p->quiet != QUIET_NONE) generate_quiet(p);
    }
    if (p->stage == STAGE_QUIET) {
        if ((m = next_quiet(p))) return m;
        p->stage++;
    }
    return p->losing_next < p->losing_end ? p->moves[p->losing_next++] : MOVE_NONE;
}
