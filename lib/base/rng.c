#include "base/rng.h"

#include <math.h>

double rng_normal(Rng *rng) {
    const double radius = sqrt(-2 * log(1 - rng_uniform(rng)));
    return radius * cos(2 * M_PI * rng_uniform(rng));
}

void rng_shuffle(Rng *rng, void *items, size_t count, size_t item_size) {
    unsigned char *bytes = items;
    for (size_t left = count; left > 1; left--) {
        unsigned char *last = bytes + (left - 1) * item_size;
        unsigned char *chosen = bytes + rng_below(rng, left) * item_size;
        for (size_t i = 0; i < item_size; i++) {
            const unsigned char held = last[i];
            last[i] = chosen[i];
            chosen[i] = held;
        }
    }
}
