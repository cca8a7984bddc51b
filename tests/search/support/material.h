/* material.h: searches over an evaluator whose right answers are plain: it counts material and
 * favours captures. */
#pragma once
#include "search/search.h"

typedef struct {
    Evaluator base;
    size_t positions, passes, largest_batch;
    bool fails;
} MaterialEvaluator;

MaterialEvaluator material_evaluator(void);

/* A search of that kind with a small Hash. */
Search *test_search(MaterialEvaluator *evaluator, const char *kind);
void test_set_option(Search *search, const char *name, const char *value);
/* Also checks that the best move and its line are legal. */
SearchResult test_run(Search *search, const Game *game, SearchLimits limits);
