#include "engine/core/levels.h"

enum { LEVEL_TIME_MS = 3000 };

/* Nodes, not time, so that a level is as strong on a slow machine as on a fast one. */
static const struct {
    uint64_t incremental, whole_net;
} level_nodes[LEVEL_MAX] = {
    {30, 1}, {150, 4}, {600, 12}, {2500, 32}, {10000, 100}, {50000, 300}, {300000, 1000}, {0, 0},
};

SearchLimits level_limits(const Search *search, int level) {
    const int row = level - LEVEL_MIN;
    return (SearchLimits){
        .nodes = search_is_incremental(search) ? level_nodes[row].incremental
                                               : level_nodes[row].whole_net,
        .movetime_ms = LEVEL_TIME_MS,
    };
}
