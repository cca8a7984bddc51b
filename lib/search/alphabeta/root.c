/* Iterative deepening: aspiration windows, several lines, and when to stop. */
#include <math.h>

#include "search/alphabeta/picker.h"
#include "search/alphabeta/worker.h"

enum { FIRST_WINDOW = 14 };

/* Before anything is searched, each move has the root's own value and the picker's order. */
static void list_root_moves(SearchWorker *w) {
    const Board *b = positions_board(&w->positions);
    const KingSafety safety = movegen_king_safety(b);
    const int eval = worker_evaluate(w);
    PlyFrame *frame = worker_frame(w);
    frame->eval = safety.checkers ? SCORE_NONE : eval;
    Picker picker;
    picker_start(&picker, b, safety, &w->history, frame_context(frame),
                 tt_probe(&w->team->tt, positions_hash(&w->positions), 0).move, MOVE_NONE);
    w->root_move_count = 0;
    for (Move m; (m = picker_next(&picker));)
        if (move_list_find(&w->team->job->root_moves, m) >= 0)
            w->root_moves[w->root_move_count++] = (RootMove){m, eval, .line = {1, {m}}};
}

static void promote(SearchWorker *w, int from, int to) {
    const RootMove moved = w->root_moves[from];
    for (; from > to; from--) w->root_moves[from] = w->root_moves[from - 1];
    w->root_moves[to] = moved;
}

static int search_root_move(SearchWorker *w, RootMove *root, int order, int alpha, int beta,
                            int depth) {
    const uint64_t nodes_before = counter_read(&w->nodes);
    const bool is_late =
        order >= 3 && depth >= 3 && !move_is_noisy(positions_board(&w->positions), root->move);
    worker_make(w, root->move);
    int score = alpha + 1;
    if (is_late)
        score = -search_node(w, -alpha - 1, -alpha, depth - 2 - (order >= 8 && depth >= 8), true);
    if (score > alpha && order > 0) score = -search_node(w, -alpha - 1, -alpha, depth - 1, true);
    if (score > alpha) score = -search_node(w, -beta, -alpha, depth - 1, false);
    worker_unmake(w);
    root->nodes += counter_read(&w->nodes) - nodes_before;
    return score;
}

/* Brings the best of the moves from `slot` on to that slot. A move gets there only by a finished
 * search, so the order is sound whenever the search is stopped. */
static int search_root(SearchWorker *w, int slot, int alpha, int beta, int depth) {
    int best = -SCORE_INFINITE;
    for (int i = slot; i < w->root_move_count && alpha < beta; i++) {
        RootMove *root = &w->root_moves[i];
        const int score = search_root_move(w, root, i - slot, alpha, beta, depth);
        if (w->stopped) break;
        best = MAX(best, score);
        if (score <= alpha) continue;
        alpha = root->score = score;
        variation_join(&root->line, root->move, &worker_frame(w)[1].best_line);
        promote(w, i, slot);
    }
    return best;
}

/* Aspiration: a narrow window around the last score, widened each time the result falls outside. */
static void search_slot(SearchWorker *w, int slot) {
    const int guess = w->root_moves[slot].score;
    int window = w->root_depth >= 4 ? FIRST_WINDOW + abs(guess) / 32 : 2 * SCORE_INFINITE;
    int alpha = MAX(guess - window, -SCORE_INFINITE), beta = MIN(guess + window, SCORE_INFINITE);
    for (int depth = w->root_depth;; window += window / 2) {
        const int score = search_root(w, slot, alpha, beta, depth);
        if (w->stopped || (score > alpha && score < beta)) return;
        if (score <= alpha) {
            beta = (alpha + beta) / 2 + 1;
            alpha = MAX(score - window, -SCORE_INFINITE);
            depth = w->root_depth;
        } else {
            beta = MIN(score + window, SCORE_INFINITE);
            depth -= depth > MAX(w->root_depth - 3, 1) && !score_is_decisive(score);
        }
    }
}

static void search_iteration(SearchWorker *w) {
    for (int slot = 0; slot < job_line_count(w->team->job) && !w->stopped; slot++) {
        search_slot(w, slot);
        int place = slot;
        while (!w->stopped && place > 0 &&
               w->root_moves[place - 1].score < w->root_moves[slot].score)
            place--;
        promote(w, slot, place);
    }
}

/* A value net gives no probability of a draw, so the probabilities are a fixed function of the
 * score. */
static float probability_to_win(int centipawns) {
    return 1 / (1 + expf((float)(150 - centipawns) / 70));
}

static void describe_line(const RootMove *root, SearchLine *line) {
    const int score = root->score;
    line->length = root->line.length;
    for (int i = 0; i < line->length; i++) line->moves[i] = root->line.moves[i];
    if (abs(score) >= SCORE_SLOWEST_MATE) {
        line_set_mate(line, score > 0, SCORE_MATE - abs(score));
    } else if (score_is_decisive(score)) {
        line_set_verdict(line, score > 0 ? TABLEBASE_WIN : TABLEBASE_LOSS);
    } else {
        line->score = (SearchScore){false, score};
        line->wdl[0] = probability_to_win(score);
        line->wdl[2] = probability_to_win(-score);
        line->wdl[1] = fmaxf(1 - line->wdl[0] - line->wdl[2], 0);
    }
}

static void report(SearchWorker *w, int depth) {
    SearchTeam *team = w->team;
    SearchJob *job = team->job;
    /* Half an iteration would mix two depths' scores, so several lines stay as the last left them.
     */
    const bool keeps_lines = w->stopped && w->root_depth > 1 && job_line_count(job) > 1;
    for (int i = 0; i < job_line_count(job) && !keeps_lines; i++)
        describe_line(&w->root_moves[i], &team->lines[i]);
    team_count(team);
    job->stats.depth = depth;
    job->stats.selective_depth = MAX(w->selective_depth, depth);
    job->stats.hash_permille = tt_permille_used(&team->tt);
    job_report(job, team->lines, job_line_count(job));
}

/* How the best move has fared over the iterations. */
typedef struct {
    Move move;
    int stable_iterations;
    double mean_score;
} Trend;

/* The multiple of the target time after which no iteration starts: more when the best move keeps
 * changing, when others take much of the work, or when the score is falling. */
static double patience(const SearchWorker *w, Trend *trend) {
    const RootMove *best = &w->root_moves[0];
    trend->stable_iterations = best->move == trend->move ? trend->stable_iterations + 1 : 0;
    trend->move = best->move;
    const double fall = w->root_depth > 1 ? trend->mean_score - best->score : 0;
    trend->mean_score = best->score + fall / 2;
    const double share = (double)best->nodes / (double)counter_read(&w->nodes);
    return (1.15 - 0.05 * MIN(trend->stable_iterations, 7)) * (1.7 - 1.1 * share) *
           (1 + CLAMP(fall, -10, 50) / 100);
}

static bool has_seen_enough(const SearchWorker *w, Trend *trend) {
    const SearchJob *job = w->team->job;
    if (job_past_target(job, patience(w, trend)) || job_found_mate(job, &w->team->lines[0]))
        return true;
    if (job->limits->depth) return w->root_depth >= job->limits->depth;
    /* Far deeper than a mate, pruning is unlikely to be hiding it, or a shorter one. */
    if (job->limits->mate && w->root_depth >= 4 * job->limits->mate + 8) return true;
    const int mate_plies = SCORE_MATE - abs(w->root_moves[job_line_count(job) - 1].score);
    return w->root_depth >= 2 * mate_plies + 6;
}

void worker_deepen(SearchWorker *w) {
    list_root_moves(w);
    Trend trend = {0};
    for (w->root_depth = 1; w->root_depth <= MAX_DEPTH; w->root_depth++) {
        search_iteration(w);
        if (worker_leads(w)) report(w, w->stopped ? MAX(w->root_depth - 1, 1) : w->root_depth);
        if (w->stopped || (worker_leads(w) && has_seen_enough(w, &trend))) break;
    }
}
