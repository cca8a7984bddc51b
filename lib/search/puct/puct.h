/* puct.h: the state of a PUCT search, shared by its parts. */
#pragma once
#include "search/method.h"
#include "search/puct/cache.h"
#include "search/puct/tree.h"

/* The nodes of one playout, from the root down. */
typedef struct {
    int length;
    NodeRef nodes[POSITION_STACK_MAX_PLY + 1];
    Hash leaf_hash;
} Playout;

typedef struct {
    Tree tree;
    Cache cache;
    /* Where the tree's root stands in its game: the ply, and a digest of the positions so far. */
    size_t root_ply;
    Hash root_history;
    float root_priors[MAX_MOVES]; /* With this move's noise. */

    int batch_size;
    Playout *playouts; /* [2 * batch_size]: those that wait for the net, then the collisions. */
    Sample *samples;
    Prediction *predictions;
    SearchLine lines[MAX_MOVES];
} Puct;

/* Adds a root for the job's root moves to an empty tree, and evaluates it. */
MUST_CHECK Status puct_plant(Puct *puct, SearchJob *job, Error *err);
/* Runs up to `count` (at most batch_size) playouts with one forward pass. */
MUST_CHECK Status puct_play_batch(Puct *puct, SearchJob *job, int count, Error *err);

/* The root's edges, best first: by proof, then visits, then value, then prior. Returns how many. */
int puct_rank_root(const Puct *puct, const Edge **ranked);
uint32_t puct_edge_visits(const Puct *puct, const Edge *edge);
/* The best line that starts with a root edge. */
void puct_line(const Puct *puct, const SearchJob *job, const Edge *edge, SearchLine *line);
/* Reports the best lines. The final report also chooses the move, at the set temperature. */
void puct_report(Puct *puct, SearchJob *job, bool is_final);
