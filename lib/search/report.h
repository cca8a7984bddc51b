/* report.h: what a search has found, from the side of the player to move. */
#pragma once
#include "chess/sample.h"
#include "chess/types.h"

enum {
    SEARCH_MAX_PV = 128,
    SEARCH_TABLEBASE_CP = 20000, /* The score of a win that tablebases promise. */
};

typedef struct {
    bool is_mate;
    /* Centipawns, or moves to mate: negative when being mated, and 0 when mated on the board. */
    int value;
} SearchScore;

typedef struct {
    SearchScore score;
    float wdl[3];      /* Win, draw, loss; they sum to 1. */
    float probability; /* In rated play: of this line's move, at a temperature of 1. */
    int length;
    Move moves[SEARCH_MAX_PV];
} SearchLine;

typedef struct {
    int depth, selective_depth;
    uint64_t nodes;        /* Searched in this call. */
    uint64_t reused_nodes; /* Kept from earlier calls by beam and puct. */
    uint64_t tablebase_hits;
    int64_t time_ms;
    int hash_permille;
} SearchStats;

typedef struct {
    Move best;   /* MOVE_NONE only when there is no legal move. */
    Move ponder; /* The expected reply, or MOVE_NONE. */
    SearchLine line;
    SearchScore position_score; /* The line's, unless Temperature chose a lesser move. */
    SearchStats stats;
    int visit_count; /* Under puct: the most visited root moves, the most visited first. */
    Visit visits[SAMPLE_MAX_VISITS];
} SearchResult;

/* Called on the thread that runs the search: at least once, last of all with the final lines.
 * There are up to MultiPV lines, the best first. */
typedef struct {
    void (*on_lines)(void *context, const SearchStats *stats, const SearchLine *lines, int count);
    void *context;
} SearchListener;
