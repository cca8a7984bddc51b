/* pair_prior.h: first values for attention's pair biases that follow the ways pieces move. From
 * zero, a small transformer spends much of a short run in finding the board's lines. */
#pragma once
#include "nn/graph.h"

/* Overwrites, in the graph's flat weights, every pair bias over 64 tokens. Returns how many. */
int pair_prior_fill(const Graph *graph, float strength, float *weights);
