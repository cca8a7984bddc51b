/* freeze.h: keeps chosen nodes' weights out of training. */
#pragma once
#include "nn/graph.h"

/* patterns are shell patterns over node names, separated by commas or spaces. Fails if one matches
 * no node with weights, or if nothing is left to train. */
MUST_CHECK Status freeze_nodes(Graph *graph, const char *patterns, Error *err);
