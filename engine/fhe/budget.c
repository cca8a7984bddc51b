#include "engine/fhe/budget.h"

enum {
    LEAK_BITS = 32, /* A move, a rounded value and draw probability, and a refusal. */
    /* Our limits on the modulus are under the 2018 standard's, by enough for this many. */
    LEAST_BUDGET = 3,
};

/* Each leaked bit is taken to give a coefficient of the key away. */
uint32_t fhe_budget(const CkksParameters *parameters) {
    return (uint32_t)MAX(ckks_spare_dimensions(parameters) / LEAK_BITS, LEAST_BUDGET);
}
