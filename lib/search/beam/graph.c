#include "search/beam/graph.h"

#include <stdlib.h>

enum { PROBED_SLOTS = 64 };

bool beam_graph_allocate(BeamGraph *graph, size_t bytes) {
    graph->capacity = bytes / sizeof(BeamNode);
    graph->nodes = calloc(graph->capacity, sizeof(BeamNode));
    beam_graph_clear(graph);
    return graph->nodes != NULL;
}

void beam_graph_release(BeamGraph *graph) { free(graph->nodes); }
void beam_graph_clear(BeamGraph *graph) { graph->oldest_generation = graph->generation + 1; }

void beam_graph_start_search(BeamGraph *graph) {
    graph->generation++;
    graph->reached = graph->reused = 0;
}

static BeamNode *claim(BeamGraph *graph, BeamNode *node) {
    if (node->generation == graph->generation) return node;
    /* Repetitions look different from the new root, so its values are backed up afresh. */
    node->depth = 0;
    node->generation = graph->generation;
    graph->reached++;
    graph->reused += node->state == BEAM_READY;
    return node;
}

BeamNode *beam_graph_reach(BeamGraph *graph, Hash hash) {
    BeamNode *stalest = NULL;
    for (size_t i = 0; i < PROBED_SLOTS; i++) {
        BeamNode *node = &graph->nodes[(hash % graph->capacity + i) % graph->capacity];
        const bool is_empty = node->generation < graph->oldest_generation;
        if (!is_empty && node->hash == hash) return claim(graph, node);
        if (!stalest || node->generation < stalest->generation) stalest = node;
        if (is_empty) break;
    }
    if (stalest->generation == graph->generation) return NULL;
    *stalest = (BeamNode){.hash = hash};
    return claim(graph, stalest);
}
