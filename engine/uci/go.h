/* go.h: the arguments of UCI's `go`. */
#pragma once
#include "search/search_limits.h"

typedef struct {
    SearchLimits limits; /* With neither root moves nor signals yet. */
    MoveList root_moves;
    bool infinite; /* Asked for, or implied by there being no limit. */
    bool ponder;
    bool perft;
    int perft_depth;
} GoCommand;

/* Notes whatever it cannot use and goes on, since a GUI is waiting for a move. */
void go_parse(char *arguments, const Board *board, GoCommand *go);
