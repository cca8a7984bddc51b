#include "model/heads/probability.h"

#include <math.h>

int index_of_largest(const float *values, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

float log_sum_exp(const float *values, int count) {
    const float largest = values[index_of_largest(values, count)];
    float sum = 0;
    for (int i = 0; i < count; i++) sum += expf(values[i] - largest);
    return largest + logf(sum);
}

void softmax_in_place(float *values, int count) {
    if (count == 0) return;
    const float largest = values[index_of_largest(values, count)];
    float sum = 0;
    for (int i = 0; i < count; i++) sum += values[i] = expf(values[i] - largest);
    for (int i = 0; i < count; i++) values[i] /= sum;
}

int sample_index(const float *weights, int count, Rng *rng) {
    double total = 0;
    for (int i = 0; i < count; i++) total += (double)weights[i];
    double left = rng_uniform(rng) * total;
    for (int i = 0; i < count; i++) {
        left -= (double)weights[i];
        if (left < 0) return i;
    }
    return index_of_largest(weights, count); /* Only by rounding. */
}
