/* graph.h: the positions that beam search has evaluated, by hash, so that two ways to one position
 * share a node. Moving the root costs nothing: what the new search reaches it keeps, and the rest
 * is overwritten as room is needed. */
#pragma once
#include "chess/zobrist.h"
#include "search/options.h"

/* A node keeps a few more moves than the beam is wide; their values decide which are followed. */
enum { BEAM_SPARE_MOVES = 3, BEAM_MAX_EDGES = SEARCH_MAX_BEAM_WIDTH + BEAM_SPARE_MOVES };

typedef struct {
    Move move;
    int16_t log_prior; /* In hundredths, relative to the likeliest move: 0 or less. */
    float value;       /* For the side that plays it. */
} BeamEdge;

typedef enum { BEAM_BLANK, BEAM_QUEUED, BEAM_READY } BeamNodeState;

typedef struct {
    Hash hash;
    uint32_t generation; /* The last search that reached it. */
    float value, draw;   /* For the side to move: the net's at first, then backed up. */
    uint8_t state;
    uint8_t depth; /* To which this search has finished it. */
    uint8_t edge_count;
    bool has_all_moves;
    BeamEdge edges[BEAM_MAX_EDGES]; /* The best first. */
} BeamNode;

typedef struct {
    BeamNode *nodes;
    size_t capacity;
    uint32_t generation, oldest_generation;
    size_t reached, reused; /* By this search; the second were evaluated by an earlier one. */
} BeamGraph;

MUST_CHECK bool beam_graph_allocate(BeamGraph *graph, size_t bytes);
void beam_graph_release(BeamGraph *graph);
void beam_graph_clear(BeamGraph *graph);
void beam_graph_start_search(BeamGraph *graph);
/* The position's node, blank if it is new, or NULL if there is no room. It stays in place until the
 * next search starts. */
BeamNode *beam_graph_reach(BeamGraph *graph, Hash hash);
