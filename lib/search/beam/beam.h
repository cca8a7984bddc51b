/* beam.h: the state of a beam search, shared by its parts. */
#pragma once
#include "search/beam/graph.h"
#include "search/method.h"

/* Values run from -1 to 1. Past BEAM_DECISIVE they are mates: BEAM_MATE less the plies to it. */
enum { BEAM_DECISIVE = 100, BEAM_MATE = 1000, BEAM_MAX_DEPTH = 64 };

typedef struct {
    BeamGraph graph;
    SearchJob *job;
    Error *err;
    Status status;
    bool stopped;
    unsigned steps;

    int batch_size, queued;
    BeamNode **waiting;
    Sample *samples;
    Prediction *predictions;

    int root_edge_count;
    BeamEdge root_edges[MAX_MOVES];
    SearchLine lines[MAX_MOVES];
} Beam;

/* Writes the prediction's moves as edges, the likeliest first, and returns how many: up to `most`,
 * and none that is less than `least_share` as likely as the first. */
int beam_make_edges(const Prediction *p, int most, float least_share, BeamEdge *edges);
/* Puts the best first. True if the order changed. */
bool beam_sort_edges(BeamEdge *edges, int count);

/* Walks below the edges of the position stack's position, following the best `width`, and queues
 * the positions that lack a value. True if none did, in which case the edges are valued and sorted.
 */
bool beam_walk(Beam *beam, BeamEdge *edges, int count, int width, int depth);
/* One forward pass for what is queued. Stops the search if the limits leave no room for it all. */
void beam_evaluate_queue(Beam *beam);
