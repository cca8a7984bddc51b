/* At the horizon, captures are played out until the position is quiet enough for the net. */
#include "chess/see.h"
#include "search/alphabeta/picker.h"
#include "search/alphabeta/worker.h"

enum { FUTILITY_MARGIN = 150 };

/* A check that loses the piece, or a capture that wins nothing when well below alpha. */
static bool is_futile(const Picker *picker, Move m, int standing, int alpha) {
    const Board *b = picker->board;
    if (picker->stage == STAGE_QUIET) return !see_ge(b, m, 0);
    return standing + FUTILITY_MARGIN <= alpha && move_kind(m) == MOVE_NORMAL &&
           !move_checks_directly(b, m) && !see_ge(b, m, 1);
}

/* Improves `best`, which starts as the score for standing still, or as mate when in check. */
static void try_moves(SearchWorker *w, Picker *picker, int alpha, int beta, TtEntry *best) {
    const bool in_check = picker->safety.checkers != 0;
    const int standing = best->score;
    for (Move m; best->score < beta && (m = picker_next(picker));) {
        alpha = MAX(alpha, best->score);
        if (picker->stage == STAGE_LOSING_NOISY && !score_is_loss(best->score)) break;
        if (!in_check && is_futile(picker, m, standing, alpha)) continue;
        worker_make(w, m);
        const int score = -search_quiescence(w, -beta, -alpha, false);
        worker_unmake(w);
        if (w->stopped) return;
        /* One way out of check is enough to show that this is not mate. */
        if (in_check && !score_is_loss(score)) picker->quiet = QUIET_NONE;
        if (score > alpha) best->move = m;
        best->score = MAX(best->score, score);
    }
}

int search_quiescence(SearchWorker *w, int alpha, int beta, bool with_checks) {
    PlyFrame *frame = worker_frame(w);
    frame->best_line.length = 0;
    if (worker_must_stop(w) || positions_is_draw(&w->positions)) return 0;
    const int ply = w->positions.ply;
    if (ply == POSITION_STACK_MAX_PLY) return worker_evaluate(w);
    w->selective_depth = MAX(w->selective_depth, ply);

    const Hash hash = positions_hash(&w->positions);
    const TtEntry tt_entry = tt_probe(&w->team->tt, hash, ply);
    if (beta - alpha == 1 && entry_decides(tt_entry, beta)) return tt_entry.score;

    const Board *b = positions_board(&w->positions);
    const KingSafety safety = movegen_king_safety(b);
    TtEntry best = {.score = score_mated_at(ply), .was_pv = tt_entry.was_pv};
    if (!safety.checkers) {
        best.score = worker_evaluate(w);
        if (!score_is_decisive(tt_entry.score) && entry_decides(tt_entry, best.score))
            best.score = tt_entry.score;
        if (best.score >= beta) return best.score;
    }

    Picker picker;
    const Move hint =
        safety.checkers || move_is_noisy(b, tt_entry.move) ? tt_entry.move : MOVE_NONE;
    picker_start(&picker, b, safety, &w->history, frame_context(frame), hint, MOVE_NONE);
    if (!safety.checkers) picker.quiet = with_checks ? QUIET_CHECKS : QUIET_NONE;
    try_moves(w, &picker, alpha, beta, &best);
    best.bound = best.score >= beta ? BOUND_LOWER : BOUND_UPPER;
    if (!w->stopped) tt_store(&w->team->tt, hash, ply, best);
    return best.score;
}
