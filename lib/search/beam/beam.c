/* One move of beam search: deepen a ply at a time, and keep the last finished depth's lines. */
#include "search/beam/beam.h"

#include <math.h>
#include <stdlib.h>

/* Each depth takes over twice the last, so none starts after this share of the target time. */
static const double LAST_START = 0.6;

static Status beam_open(const MethodSetup *setup, void **state, Error *err) {
    Beam *beam = *state = calloc(1, sizeof(Beam));
    if (!beam) return error_no_memory(err);
    const size_t batch = (size_t)setup->batch_size;
    beam->batch_size = setup->batch_size;
    beam->waiting = calloc(batch, sizeof(BeamNode *));
    beam->samples = calloc(batch, sizeof *beam->samples);
    beam->predictions = calloc(batch, sizeof *beam->predictions);
    if (!beam->waiting || !beam->samples || !beam->predictions) return error_no_memory(err);
    return beam_graph_allocate(&beam->graph, setup->memory_bytes) ? OK
                                                                  : method_no_memory(setup, err);
}

static void beam_close(void *state) {
    Beam *beam = state;
    beam_graph_release(&beam->graph);
    free(beam->waiting);
    free(beam->samples);
    free(beam->predictions);
    free(beam);
}

static void beam_forget(void *state) { beam_graph_clear(&((Beam *)state)->graph); }

/* Follows the best edges from a root move, and returns the probability of a draw where they end. */
static float follow_best_edges(Beam *beam, Move move, SearchLine *line) {
    PositionStack *positions = &beam->job->positions;
    float draw = 0;
    for (line->length = 0; move != MOVE_NONE && positions->ply <= BEAM_MAX_DEPTH;) {
        line->moves[line->length++] = move;
        positions_push(positions, move);
        const BeamNode *node = positions_is_draw(positions)
                                   ? NULL
                                   : beam_graph_reach(&beam->graph, positions_hash(positions));
        draw = node ? node->draw : 1;
        const bool goes_on =
            node && node->edge_count && (node->depth || node->value > BEAM_DECISIVE);
        move = goes_on ? node->edges[0].move : MOVE_NONE;
    }
    positions->ply = 0;
    return draw;
}

static void score_line(const Beam *beam, float value, float draw, SearchLine *line) {
    if (fabsf(value) > BEAM_DECISIVE)
        line_set_mate(line, value > 0, BEAM_MATE - (int)fabsf(value));
    else
        line_set_value(line, beam->job->evaluator, value, draw);
}

static void report(Beam *beam) {
    SearchJob *job = beam->job;
    job->stats.reused_nodes = beam->graph.reused;
    job->stats.hash_permille = (int)(1000 * beam->graph.reached / beam->graph.capacity);
    job_report(job, beam->lines, job_line_count(job));
}

/* The root keeps all its moves. Until the first depth is done, the lines are the policy's. */
static Status plant_root(Beam *beam, Error *err) {
    SearchJob *job = beam->job;
    Prediction *p = &beam->predictions[0];
    TRY(job_evaluate_root(job, p, err));
    BeamEdge *edges = beam->root_edges;
    beam->root_edge_count = beam_make_edges(p, MAX_MOVES, 0, edges);
    for (int i = 0; i < beam->root_edge_count; i++)
        if (move_mates(game_board(job->game), edges[i].move)) edges[i].value = BEAM_MATE - 1;
    beam_sort_edges(edges, beam->root_edge_count);
    for (int i = 0; i < job_line_count(job); i++) {
        beam->lines[i] = (SearchLine){.length = 1, .moves = {edges[i].move}};
        score_line(beam, edges[i].value, p->wdl[1], &beam->lines[i]);
    }
    job->stats.depth = job->stats.selective_depth = 1;
    return OK;
}

static bool finish_depth(Beam *beam, int depth) {
    SearchJob *job = beam->job;
    const int width = MAX(job->options->beam_width, job_line_count(job));
    while (!beam_walk(beam, beam->root_edges, beam->root_edge_count, width, depth)) {
        beam_evaluate_queue(beam);
        if (beam->stopped) return false;
    }
    for (int i = 0; i < job_line_count(job); i++) {
        const BeamEdge edge = beam->root_edges[i];
        const float draw = follow_best_edges(beam, edge.move, &beam->lines[i]);
        score_line(beam, edge.value, draw, &beam->lines[i]);
    }
    job->stats.depth = depth;
    return true;
}

static Status beam_run(void *state, SearchJob *job, Error *err) {
    Beam *beam = state;
    beam->job = job;
    beam->err = err;
    beam->status = OK;
    beam->stopped = false;
    beam_graph_start_search(&beam->graph);
    TRY(plant_root(beam, err));
    for (int depth = 1; finish_depth(beam, depth); depth++) {
        if (depth == BEAM_MAX_DEPTH || depth == job->limits->depth ||
            beam->lines[0].score.is_mate || job_past_target(job, LAST_START))
            break;
        report(beam);
    }
    report(beam);
    return beam->status;
}

const SearchMethod method_beam = {
    .cpu_batch = 64,
    .gpu_batch = 256,
    .needs_policy = true,
    .open = beam_open,
    .close = beam_close,
    .forget = beam_forget,
    .run = beam_run,
};
