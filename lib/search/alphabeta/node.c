/* Principal variation search of one node, step by step. */
#include "search/alphabeta/node.h"

/* Mate distance pruning: no line from here can beat a mate that was found nearer the root. */
static int prune_mate_distance(SearchNode *n) {
    n->alpha = MAX(n->alpha, score_mated_at(n->ply));
    n->beta = MIN(n->beta, -score_mated_at(n->ply + 1));
    return n->alpha >= n->beta ? n->alpha : SCORE_NONE;
}

static int probe_tt(SearchNode *n) {
    const SearchWorker *w = n->worker;
    n->tt_entry = n->frame->excluded
                      ? (TtEntry){0}
                      : tt_probe(&w->team->tt, positions_hash(&w->positions), n->ply);
    n->tt_entry.was_pv |= n->is_pv;
    /* The hash leaves out the fifty-move count, so scores are not trusted near its end. */
    const bool is_usable =
        !n->is_pv && n->tt_entry.depth >= n->depth && n->board->halfmove_clock < 90;
    return is_usable && entry_decides(n->tt_entry, n->beta) ? n->tt_entry.score : SCORE_NONE;
}

static int probe_tablebases(const SearchNode *n) {
    SearchWorker *w = n->worker;
    if (bb_count(board_occupied(n->board)) > w->tablebase_pieces || n->frame->excluded)
        return SCORE_NONE;
    const TablebaseResult result = tablebase_probe(n->board);
    if (result == TABLEBASE_UNKNOWN) return SCORE_NONE;
    counter_add_one(&w->tablebase_hits);
    if (board_ending(n->board) == GAME_CHECKMATE) return score_mated_at(n->ply);
    const int score = ((int)result - TABLEBASE_DRAW) * (SCORE_TABLEBASE - n->ply);
    tt_store(&w->team->tt, positions_hash(&w->positions), n->ply,
             (TtEntry){MOVE_NONE, score, MAX_DEPTH, BOUND_EXACT, n->tt_entry.was_pv});
    return score;
}

static void evaluate(SearchNode *n) {
    PlyFrame *frame = n->frame;
    n->safety = movegen_king_safety(n->board);
    if (n->safety.checkers)
        frame->eval = SCORE_NONE;
    else if (!frame->excluded)
        frame->eval = worker_evaluate(n->worker);
    const bool tt_knows_better =
        !score_is_decisive(n->tt_entry.score) && entry_decides(n->tt_entry, frame->eval);
    n->estimate = tt_knows_better ? n->tt_entry.score : frame->eval;
    n->improving =
        !n->safety.checkers && (frame[-2].eval == SCORE_NONE || frame->eval > frame[-2].eval);
}

static Candidate describe_move(const SearchNode *n, Move m) {
    const History *history = &n->worker->history;
    if (move_is_noisy(n->board, m))
        return (Candidate){m, false, history_of_noisy(history, n->board, m)};
    return (Candidate){m, true, history_of_quiet(history, frame_context(n->frame), n->board, m)};
}

/* Every move after the first is expected to fail, so it gets a null window and less depth, and is
 * searched again only if it surprises. */
static int search_move(const SearchNode *n, Candidate c, int depth) {
    SearchWorker *w = n->worker;
    const int alpha = n->alpha;
    worker_make(w, c.move);
    int score = alpha + 1;
    if (n->move_count > 1) {
        const int reduced = MIN(MAX(depth - lmr_reduction(n, c), 1), depth);
        score = -search_node(w, -alpha - 1, -alpha, reduced, reduced < depth || !n->expect_cut);
        if (score > alpha && reduced < depth) {
            depth += (score > n->best_score + 50 + 2 * depth) - (score < n->best_score + 8);
            if (reduced < depth) score = -search_node(w, -alpha - 1, -alpha, depth, !n->expect_cut);
        }
    }
    if (score > alpha && (n->is_pv || n->move_count == 1))
        score = -search_node(w, -n->beta, -alpha, depth, !n->is_pv && !n->expect_cut);
    worker_unmake(w);
    return score;
}

static void record_score(SearchNode *n, Move m, int score) {
    n->best_score = MAX(n->best_score, score);
    if (score > n->alpha) {
        n->alpha = score;
        n->best_move = m;
        if (n->is_pv) variation_join(&n->frame->best_line, m, &n->frame[1].best_line);
    } else if (n->failed_count < REMEMBERED_MOVES) {
        n->failed[n->failed_count++] = m;
    }
}

/* Returns a score only if that settles the node with nothing to learn from it. */
static int search_moves(SearchNode *n) {
    SearchWorker *w = n->worker;
    PlyFrame *frame = n->frame;
    Picker picker;
    picker_start(&picker, n->board, n->safety, &w->history, frame_context(frame), n->tt_entry.move,
                 frame->killer);
    frame[1].killer = MOVE_NONE;
    for (Move m; n->alpha < n->beta && (m = picker_next(&picker));) {
        if (m == frame->excluded) continue;
        n->move_count++;
        const Candidate c = describe_move(n, m);
        if (prune_move(n, c, &picker)) continue;
        int cutoff = SCORE_NONE;
        const int extension = singular_extension(n, m, &cutoff);
        if (cutoff != SCORE_NONE || w->stopped) return cutoff;
        frame->double_extensions = frame[-1].double_extensions + (extension > 1);
        const int score = search_move(n, c, n->depth - 1 + extension);
        if (w->stopped) return 0;
        record_score(n, m, score);
    }
    if (n->move_count > 0) return SCORE_NONE;
    if (frame->excluded) return n->alpha;
    return n->safety.checkers ? score_mated_at(n->ply) : 0;
}

static void update_histories(const SearchNode *n) {
    History *history = &n->worker->history;
    const ContinuationRows context = frame_context(n->frame);
    const int bonus = MIN(250 * n->depth - 120, 2200);
    const bool is_quiet = !move_is_noisy(n->board, n->best_move);
    if (is_quiet) n->frame->killer = n->best_move;
    history_reward(history, context, n->board, n->best_move, bonus);
    for (int i = 0; i < n->failed_count; i++)
        if (is_quiet || move_is_noisy(n->board, n->failed[i]))
            history_reward(history, context, n->board, n->failed[i], -bonus);
}

static void store_result(const SearchNode *n) {
    SearchWorker *w = n->worker;
    TtEntry entry = {n->best_move, n->best_score, n->depth, BOUND_UPPER, n->tt_entry.was_pv};
    if (n->best_move) entry.bound = n->best_score >= n->beta ? BOUND_LOWER : BOUND_EXACT;
    tt_store(&w->team->tt, positions_hash(&w->positions), n->ply, entry);

    /* A gap that a capture explains is not the net's error. */
    const bool is_tactical =
        n->safety.checkers || (n->best_move && move_is_noisy(n->board, n->best_move));
    if (!is_tactical && entry_decides(entry, n->frame->eval))
        history_learn_error(&w->history, n->board, n->best_score - n->frame->eval, n->depth);
}

static int settle_without_moves(SearchNode *n) {
    int score = prune_mate_distance(n);
    if (score == SCORE_NONE) score = probe_tt(n);
    if (score == SCORE_NONE) score = probe_tablebases(n);
    if (score != SCORE_NONE) return score;
    evaluate(n);
    return prune_node(n);
}

int search_node(SearchWorker *w, int alpha, int beta, int depth, bool expect_cut) {
    const Board *board = positions_board(&w->positions);
    /* A check at the horizon gets a full ply, so that short mates are seen. */
    if (w->positions.ply == POSITION_STACK_MAX_PLY || (depth <= 0 && !board_in_check(board)))
        return search_quiescence(w, alpha, beta, true);
    PlyFrame *frame = worker_frame(w);
    frame->best_line.length = 0;
    frame->double_extensions = frame[-1].double_extensions;
    if (worker_must_stop(w) || positions_is_draw(&w->positions)) return 0;
    w->selective_depth = MAX(w->selective_depth, w->positions.ply);

    SearchNode n = {
        .worker = w,
        .frame = frame,
        .board = board,
        .ply = w->positions.ply,
        .depth = CLAMP(depth, 1, MAX_DEPTH),
        .alpha = alpha,
        .beta = beta,
        .is_pv = beta - alpha > 1,
        .expect_cut = expect_cut,
        .best_score = -SCORE_INFINITE,
    };
    int score = settle_without_moves(&n);
    if (score != SCORE_NONE || w->stopped) return w->stopped ? 0 : score;
    /* Internal iterative reduction: with no TT move the order is poor, and a shallower search finds
     * one for next time. */
    if (n.depth >= 4 && !n.tt_entry.move && !frame->excluded && (n.is_pv || expect_cut)) n.depth--;

    score = search_moves(&n);
    if (score != SCORE_NONE || w->stopped) return w->stopped ? 0 : score;
    if (n.best_score >= n.beta) update_histories(&n);
    if (!frame->excluded) store_result(&n);
    return n.best_score;
}
