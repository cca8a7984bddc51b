#include "tests/nn/support/random_case.h"

#include "base/rng.h"

/* Each keeps this shape, so any node can feed any other. None has a kink. */
static const Shape shape = {2, 2, 4};
static const NodeSpec choices[] = {
    {OP_LINEAR, .channels = 4, .bias = true},
    {OP_CONV, .channels = 4, .kernel = 3, .padding = 1},
    {OP_BATCHNORM},
    {OP_LAYERNORM},
    {OP_ACTIVATION, .activation = ACT_TANH},
    {OP_ACTIVATION, .activation = ACT_SIGMOID},
    {OP_ACTIVATION, .activation = ACT_GELU},
    {OP_ADD},
    {OP_ADD},
    {OP_ADD},
    {OP_MULTIPLY},
    {OP_DROPOUT, .rate = 0.2f},
    {OP_DROPOUT},
    {OP_RESHAPE, .shape = {2, 2, 4}},
    {OP_POOL, .kernel = 3, .padding = 1},
};

OpCase random_case(uint64_t seed) {
    Rng rng = rng_seeded(seed, 0);
    OpCase c = {"random", 3, {{OP_VARIABLE, .shape = shape}}};
    const int count = 4 + (int)rng_below(&rng, 9);
    for (int place = 1; place < count; place++) {
        NodeSpec *spec = &c.nodes[place];
        *spec = choices[rng_below(&rng, COUNT_OF(choices))];
        /* Mostly the node just before, so that chains form and fuse. */
        spec->in[0] = rng_below(&rng, 4) ? place : 1 + (int)rng_below(&rng, (uint64_t)place);
        if (spec->op == OP_ADD || spec->op == OP_MULTIPLY)
            spec->in[1] = 1 + (int)rng_below(&rng, (uint64_t)place);
    }
    c.frozen = 2 + (int)rng_below(&rng, (uint64_t)count - 1);
    return c;
}
