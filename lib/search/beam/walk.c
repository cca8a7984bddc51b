/* The walk that finds the frontier and, once that is evaluated, backs its values up by negamax. */
#include <math.h>

#include "search/beam/beam.h"

/* The value that a move gives up for each factor of e by which the policy finds it less likely.
 * Without this, taking the best of many values mostly finds the net's errors. */
static const float POLICY_WEIGHT = 0.1f;
static const float LEAST_SHARE = 0.03f;
enum { STEPS_BETWEEN_POLLS = 1024 };

static float edge_score(BeamEdge edge) {
    if (fabsf(edge.value) > BEAM_DECISIVE) return edge.value;
    return edge.value + POLICY_WEIGHT * (float)edge.log_prior / 100;
}

bool beam_sort_edges(BeamEdge *edges, int count) {
    bool changed = false;
    for (int i = 1; i < count; i++) {
        const BeamEdge edge = edges[i];
        int at = i;
        for (; at > 0 && edge_score(edge) > edge_score(edges[at - 1]); at--)
            edges[at] = edges[at - 1];
        edges[at] = edge;
        changed |= at != i;
    }
    return changed;
}

int beam_make_edges(const Prediction *p, int most, float least_share, BeamEdge *edges) {
    float top = 0;
    for (int i = 0; i < p->move_count; i++) top = fmaxf(top, p->probabilities[i]);
    BeamEdge all[MAX_MOVES];
    int count = 0;
    for (int i = 0; i < p->move_count; i++) {
        const float share = fmaxf(p->probabilities[i] / top, 1e-9f);
        if (share >= least_share)
            all[count++] = (BeamEdge){p->moves[i], (int16_t)(100 * logf(share)), p->value};
    }
    beam_sort_edges(all, count);
    for (int i = 0; i < MIN(count, most); i++) edges[i] = all[i];
    return MIN(count, most);
}

static void fill_node(BeamNode *node, const Prediction *p, int width) {
    /* Where there are few moves all are kept, which lets mates be proven. */
    const int most = width + BEAM_SPARE_MOVES;
    node->has_all_moves = p->move_count <= most;
    node->edge_count =
        (uint8_t)beam_make_edges(p, most, node->has_all_moves ? 0 : LEAST_SHARE, node->edges);
    node->value = p->value;
    node->draw = p->wdl[1];
    node->state = BEAM_READY;
}

void beam_evaluate_queue(Beam *beam) {
    SearchJob *job = beam->job;
    int done = 0;
    while (done < beam->queued && !beam->stopped) {
        const int count = job_batch_room(job, beam->queued - done);
        beam->status =
            job_evaluate(job, beam->samples + done, (size_t)count, beam->predictions, beam->err);
        beam->stopped = count == 0 || beam->status != OK;
        for (int i = 0; i < count && !beam->stopped; i++, job->stats.nodes++)
            fill_node(beam->waiting[done++], &beam->predictions[i], job->options->beam_width);
    }
    while (done < beam->queued) beam->waiting[done++]->state = BEAM_BLANK;
    beam->queued = 0;
}

/* Endings and mates in one need no net. */
static bool settle_by_rules(BeamNode *node, const Board *board) {
    MoveList list;
    movegen_legal(board, &list);
    const int mate = find_mate_in_one(board, list.moves, list.count);
    if (list.count > 0 && mate < 0) return false;
    if (mate >= 0) {
        node->value = BEAM_MATE - 1;
        node->edges[node->edge_count++] = (BeamEdge){list.moves[mate], 0, node->value};
    } else if (board_in_check(board)) {
        node->value = -BEAM_MATE;
    }
    node->draw = node->value == 0;
    node->state = BEAM_READY;
    return true;
}

static void enqueue(Beam *beam, BeamNode *node) {
    node->state = BEAM_QUEUED;
    beam->waiting[beam->queued] = node;
    positions_sample(&beam->job->positions, &beam->samples[beam->queued++]);
    if (beam->queued == beam->batch_size) beam_evaluate_queue(beam);
}

static bool deepen_node(Beam *beam, BeamNode *node, int depth) {
    if (!beam_walk(beam, node->edges, node->edge_count, beam->job->options->beam_width, depth))
        return false;
    node->depth = (uint8_t)depth;
    node->value = edge_score(node->edges[0]);
    /* A move outside the beam might escape, so this is lost but not proven. */
    if (node->value < -BEAM_DECISIVE && !node->has_all_moves) node->value = -1;
    return true;
}

/* Gives the value of the position stack's position for its mover, if nothing below it is missing.
 */
static bool walk_position(Beam *beam, int depth, float *value) {
    const PositionStack *positions = &beam->job->positions;
    *value = 0;
    if (positions_is_draw(positions)) return true;
    BeamNode *node = beam_graph_reach(&beam->graph, positions_hash(positions));
    if (!node || (++beam->steps % STEPS_BETWEEN_POLLS == 0 && job_must_stop(beam->job))) {
        beam->stopped = true;
        return false;
    }
    beam->job->stats.selective_depth = MAX(beam->job->stats.selective_depth, positions->ply);
    if (node->state == BEAM_BLANK && !settle_by_rules(node, positions_board(positions)))
        enqueue(beam, node);
    if (node->state != BEAM_READY) return false;
    if (node->edge_count > 0 && node->depth < depth && !deepen_node(beam, node, depth))
        return false;
    *value = node->value;
    return true;
}

/* Moves outside the beam are only evaluated. Inside it, the lower-ranked are followed less far. */
static int depth_for_rank(int rank, int width, int depth) {
    return rank < width ? depth - 1 - MIN((rank + 1) / 2, 2) : 0;
}

static bool walk_edge(Beam *beam, BeamEdge *edge, int depth) {
    float reply;
    positions_push(&beam->job->positions, edge->move);
    const bool is_known = walk_position(beam, depth, &reply);
    positions_pop(&beam->job->positions);
    if (is_known) edge->value = fabsf(reply) > BEAM_DECISIVE ? copysignf(1, reply) - reply : -reply;
    return is_known;
}

bool beam_walk(Beam *beam, BeamEdge *edges, int count, int width, int depth) {
    /* A move that has risen in rank is owed more depth, so go round until the order holds. The
     * bound is for values that repetitions keep changing. */
    for (int round = 0; round < BEAM_MAX_EDGES; round++) {
        bool is_complete = true;
        for (int i = 0; i < count && !beam->stopped; i++)
            is_complete &= walk_edge(beam, &edges[i], depth_for_rank(i, width, depth));
        if (!is_complete || beam->stopped) return false;
        if (!beam_sort_edges(edges, count)) break;
    }
    return true;
}
