/* weights.h: weights on which a wrong kernel shows, and rounding does not. */
#pragma once
#include "base/rng.h"
#include "nn/graph.h"

/* Fills graph_weight_count() floats. */
void check_weights_draw(const Graph *graph, Rng *rng, float *weights);
