/* probability.h: the arithmetic of turning logits into choices. */
#pragma once
#include "base/rng.h"

/* log(sum(exp(values))), without overflow. count > 0. */
float log_sum_exp(const float *values, int count);
void softmax_in_place(float *values, int count);
/* The first of the largest. count > 0. */
int index_of_largest(const float *values, int count);
/* An index drawn in proportion to the weights, of which at least one is above zero. */
int sample_index(const float *weights, int count, Rng *rng);
