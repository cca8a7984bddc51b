/* Reading moves, lines and scores off the tree. */
#include <assert.h>
#include <math.h>

#include "search/puct/puct.h"

static const TreeNode *child_of(const Puct *puct, const Edge *edge) {
    return edge->child ? tree_node(&puct->tree, edge->child) : NULL;
}

uint32_t puct_edge_visits(const Puct *puct, const Edge *edge) {
    return edge->child ? child_of(puct, edge)->visits : 0;
}

/* Higher for faster wins and slower losses, and 0 where neither is proven. */
static int mate_rank(const TreeNode *child) {
    if (!child || child->proof == PROOF_NONE || child->proof == PROOF_DRAW) return 0;
    const int nearness = UINT16_MAX - child->mate_plies;
    return child->proof == PROOF_LOSS ? nearness : -nearness;
}

static bool is_better(const Puct *puct, const Edge *a, const Edge *b) {
    const TreeNode *after_a = child_of(puct, a), *after_b = child_of(puct, b);
    const uint32_t visits_a = puct_edge_visits(puct, a), visits_b = puct_edge_visits(puct, b);
    if (mate_rank(after_a) != mate_rank(after_b)) return mate_rank(after_a) > mate_rank(after_b);
    if (visits_a != visits_b) return visits_a > visits_b;
    if (visits_a > 1) return node_value(after_a) < node_value(after_b);
    return a->prior > b->prior;
}

int puct_rank_root(const Puct *puct, const Edge **ranked) {
    const TreeNode *root = tree_node(&puct->tree, puct->tree.root);
    assert(root->edge_count > 0);
    for (int i = 0; i < root->edge_count; i++) {
        int at = i;
        for (; at > 0 && is_better(puct, &root->edges[i], ranked[at - 1]); at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = &root->edges[i];
    }
    return root->edge_count;
}

/* NULL where the search has not looked further. */
static const Edge *best_edge(const Puct *puct, const TreeNode *node) {
    if (!node || node->edge_count == 0) return NULL;
    const Edge *best = node->edges;
    for (int i = 1; i < node->edge_count; i++)
        if (is_better(puct, &node->edges[i], best)) best = &node->edges[i];
    return best->child ? best : NULL;
}

void puct_line(const Puct *puct, const SearchJob *job, const Edge *edge, SearchLine *line) {
    const TreeNode *root = tree_node(&puct->tree, puct->tree.root), *child = child_of(puct, edge);
    if (!child)
        line_set_value(line, job->evaluator, (float)(root->value_sum / root->visits),
                       (float)(root->draw_sum / root->visits));
    else if (mate_rank(child))
        line_set_mate(line, child->proof == PROOF_LOSS, child->mate_plies + 1);
    else
        line_set_value(line, job->evaluator, -node_value(child), node_draw(child));
    for (line->length = 0; edge; edge = best_edge(puct, child_of(puct, edge)))
        line->moves[line->length++] = edge->move;
}

/* What the search thinks of a move, for choosing and for training: its visits, short of a proof. */
static void weigh_moves(const Puct *puct, const Edge **ranked, int count, float *weights) {
    const bool is_decided = mate_rank(child_of(puct, ranked[0])) != 0;
    for (int i = 0; i < count; i++) {
        const bool counts = !is_decided && mate_rank(child_of(puct, ranked[i])) == 0;
        weights[i] = counts ? (float)puct_edge_visits(puct, ranked[i]) : 0;
    }
    weights[0] = fmaxf(weights[0], 1);
}

static void record_visits(SearchResult *result, const Edge **ranked, const float *weights,
                          int count) {
    const float scale = fminf(1, UINT16_MAX / weights[0]);
    result->visit_count = 0;
    for (int i = 0; i < MIN(count, SAMPLE_MAX_VISITS) && weights[i] * scale >= 1; i++)
        result->visits[result->visit_count++] =
            (Visit){ranked[i]->move, (uint16_t)(weights[i] * scale)};
}

static void choose_move(const Puct *puct, SearchJob *job, const Edge **ranked, int count) {
    float weights[MAX_MOVES] = {0};
    weigh_moves(puct, ranked, count, weights);
    record_visits(job->result, ranked, weights, count);
    if (job->options->temperature <= 0) return;
    int at = sample_by_weight(weights, count, job->options->temperature, job->rng);
    const Edge *chosen = ranked[at];
    for (; at > 0; at--) ranked[at] = ranked[at - 1];
    ranked[0] = chosen;
}

void puct_report(Puct *puct, SearchJob *job, bool is_final) {
    const Edge *ranked[MAX_MOVES];
    const int moves = puct_rank_root(puct, ranked), count = MIN(moves, job->options->multi_pv);
    SearchLine best;
    puct_line(puct, job, ranked[0], &best);
    if (is_final) choose_move(puct, job, ranked, moves);
    for (int i = 0; i < count; i++) puct_line(puct, job, ranked[i], &puct->lines[i]);
    job->stats.depth = puct->lines[0].length;
    job->stats.selective_depth = MAX(job->stats.selective_depth, job->stats.depth);
    job->stats.hash_permille = (int)(1000 * puct->tree.used / puct->tree.capacity);
    job_report(job, puct->lines, count);
    if (job->root_verdict == TABLEBASE_UNKNOWN) job->result->position_score = best.score;
}
