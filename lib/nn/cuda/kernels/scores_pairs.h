/* scores_pairs.h: the gradient of the scores of pairs of squares, through tensor cores. */
#pragma once
#include "nn/cuda/gpu.h"

bool scores_pairs_fit(Backend *be, const ScoresArgs &a);
void scores_pairs_backward(Gpu &gpu, const Cost &cost, const ScoresArgs &a, const float *dy,
                           Grad dx);
