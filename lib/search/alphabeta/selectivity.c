/* Where alpha-beta stops being exact: pruning, reductions and extensions. Margins are in the net's
 * centipawns. */
#include <math.h>

#include "chess/see.h"
#include "search/alphabeta/node.h"

enum { LOG_SCALE = 64, HISTORY_A_PLY = 9000 };

static int scaled_logs[MAX_MOVES + 1];

__attribute__((constructor)) static void fill_logs(void) {
    for (int i = 1; i <= MAX_MOVES; i++) scaled_logs[i] = (int)lround(LOG_SCALE * log(i));
}

/* LMR: later moves and deeper nodes lose more, 0.8 + ln(depth) ln(moves) / 2.4 plies. */
static int lmr_base_reduction(const SearchNode *n) {
    const int one = LOG_SCALE * LOG_SCALE * 12 / 5;
    return (one * 4 / 5 + scaled_logs[n->depth] * scaled_logs[n->move_count]) / one;
}

/* Reverse futility: so far above beta that a shallow search will not bring it back. */
static int try_reverse_futility(const SearchNode *n) {
    if (n->depth > 7 || n->estimate - 70 * (n->depth - n->improving) - 10 < n->beta)
        return SCORE_NONE;
    return (n->estimate + n->beta) / 2;
}

/* Razoring: so far below alpha that only a capture could help. */
static int try_razoring(const SearchNode *n) {
    if (n->depth > 3 || n->estimate + 100 + 250 * n->depth > n->alpha) return SCORE_NONE;
    const int score = search_quiescence(n->worker, n->alpha, n->beta, true);
    return score <= n->alpha ? score : SCORE_NONE;
}

/* Null move: if passing still beats beta, a real move will. Not so where zugzwang is likely. */
static int try_null_move(const SearchNode *n) {
    SearchWorker *w = n->worker;
    const Board *b = n->board;
    const bool has_pieces = b->by_color[b->side] & ~(b->by_type[PAWN] | b->by_type[KING]);
    const bool after_null_move = positions_last_move(&w->positions) == MOVE_NONE;
    if (n->depth < 3 || n->estimate < n->beta || !has_pieces || after_null_move) return SCORE_NONE;
    const int reduction = 4 + n->depth / 4 + MIN((n->estimate - n->beta) / 200, 2);
    worker_make(w, MOVE_NONE);
    const int score = -search_node(w, -n->beta, -n->alpha, n->depth - reduction, !n->expect_cut);
    worker_unmake(w);
    if (score < n->beta) return SCORE_NONE;
    return score_is_decisive(score) ? n->beta : score;
}

/* ProbCut: a capture that beats beta by a margin in a shallow search will beat it in a deep one. */
static int try_probcut(const SearchNode *n) {
    SearchWorker *w = n->worker;
    const int goal = n->beta + 180, depth = n->depth - 4;
    const bool tt_says_no =
        n->tt_entry.bound && n->tt_entry.depth > depth && n->tt_entry.score < goal;
    if (depth < 1 || tt_says_no) return SCORE_NONE;
    Picker picker;
    picker_start(&picker, n->board, n->safety, &w->history, frame_context(n->frame), MOVE_NONE,
                 MOVE_NONE);
    picker.quiet = QUIET_NONE;
    for (Move m; (m = picker_next(&picker)) && picker.stage != STAGE_LOSING_NOISY;) {
        if (!see_ge(n->board, m, goal - n->frame->eval)) continue;
        worker_make(w, m);
        int score = -search_quiescence(w, -goal, -goal + 1, false);
        if (score >= goal) score = -search_node(w, -goal, -goal + 1, depth, !n->expect_cut);
        worker_unmake(w);
        if (w->stopped) break;
        if (score < goal) continue;
        tt_store(&w->team->tt, positions_hash(&w->positions), n->ply,
                 (TtEntry){m, score, depth + 1, BOUND_LOWER, n->tt_entry.was_pv});
        return score;
    }
    return SCORE_NONE;
}

int prune_node(SearchNode *n) {
    if (n->is_pv || n->safety.checkers || n->frame->excluded || score_is_decisive(n->beta))
        return SCORE_NONE;
    int score = try_reverse_futility(n);
    if (score == SCORE_NONE) score = try_razoring(n);
    if (score == SCORE_NONE && !n->worker->stopped) score = try_null_move(n);
    if (score == SCORE_NONE && !n->worker->stopped) score = try_probcut(n);
    return score;
}

bool prune_move(const SearchNode *n, Candidate c, Picker *picker) {
    /* Until some move escapes mate, every move must be tried. */
    if (score_is_loss(n->best_score)) return false;
    if (n->is_pv && n->worker->team->job->limits->full_width_pv) return false;
    /* Sacrifices with check are how most combinations start. */
    const bool checks = move_checks_directly(n->board, c.move);
    if (checks && n->depth >= 2) return false;
    if (!c.is_quiet) return n->depth <= 8 && !see_ge(n->board, c.move, -100 * n->depth);

    if (n->move_count >= (3 + n->depth * n->depth) / (2 - n->improving)) picker_keep_checks(picker);
    const int depth = MAX(n->depth - lmr_base_reduction(n) + c.history / HISTORY_A_PLY, 0);
    if (!checks) {
        const bool is_futile = !n->safety.checkers && depth <= 7 && !score_is_decisive(n->alpha) &&
                               n->frame->eval + 100 + 90 * depth <= n->alpha;
        if (is_futile || (n->depth <= 4 && c.history < -3500 * n->depth)) return true;
    }
    return !see_ge(n->board, c.move, -25 * depth * depth - 10);
}

int lmr_reduction(const SearchNode *n, Candidate c) {
    if (n->depth < 2 || n->move_count <= 1 + n->is_pv) return 0;
    int reduction = lmr_base_reduction(n) - c.history / HISTORY_A_PLY;
    reduction += n->expect_cut + !n->improving;
    reduction += c.is_quiet && n->tt_entry.move && move_is_noisy(n->board, n->tt_entry.move);
    reduction -= !c.is_quiet + n->tt_entry.was_pv + (c.move == n->frame->killer);
    if (board_in_check(positions_board(&n->worker->positions))) reduction = (reduction - 1) / 2;
    return MAX(reduction, 0);
}

/* Singular extension: the table's move earns more depth if every other falls well short of it. */
int singular_extension(SearchNode *n, Move m, int *cutoff) {
    const TtEntry tt_entry = n->tt_entry;
    if (m != tt_entry.move || n->depth < 6 || tt_entry.depth < n->depth - 3 ||
        !(tt_entry.bound & BOUND_LOWER) || score_is_decisive(tt_entry.score) ||
        n->ply >= 2 * n->worker->root_depth)
        return 0;
    const int bar = tt_entry.score - 2 * n->depth;
    n->frame->excluded = m;
    const int others = search_node(n->worker, bar - 1, bar, (n->depth - 1) / 2, n->expect_cut);
    n->frame->excluded = MOVE_NONE;
    if (others < bar)
        return 1 + (!n->is_pv && others < bar - 20 && n->frame[-1].double_extensions < 6);
    if (bar >= n->beta) *cutoff = bar;
    return tt_entry.score >= n->beta || n->expect_cut ? -1 : 0;
}
