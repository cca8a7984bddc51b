/* node.h: one interior node of the search, and the steps that decide how much of it to look at. */
#pragma once
#include "search/alphabeta/picker.h"
#include "search/alphabeta/worker.h"

enum { REMEMBERED_MOVES = 48 };

typedef struct {
    SearchWorker *worker;
    PlyFrame *frame;
    const Board *board;
    KingSafety safety;
    int ply, depth, alpha, beta;
    bool is_pv, expect_cut;
    bool improving; /* The net likes this better than the position two plies ago. */
    TtEntry tt_entry;
    int estimate; /* The net's value, or the table's score where that knows better. */

    int best_score;
    Move best_move;
    int move_count;
    int failed_count;
    Move failed[REMEMBERED_MOVES]; /* Searched without becoming the best. */
} SearchNode;

/* A move under consideration. */
typedef struct {
    Move move;
    bool is_quiet;
    int history;
} Candidate;

/* Tries the ways to settle a node without searching its moves. SCORE_NONE if none does. */
int prune_node(SearchNode *n);
/* Whether to pass over the move. May also tell the picker to leave out most quiet ones. */
bool prune_move(const SearchNode *n, Candidate c, Picker *picker);
/* Late move reductions (LMR): plies to take off a move, once it is made. */
int lmr_reduction(const SearchNode *n, Candidate c);
/* Plies to add to a move. Sets *cutoff instead if it finds that several moves beat beta. */
int singular_extension(SearchNode *n, Move m, int *cutoff);
