/* Every hand-written backward pass against central differences of the loss. */
#include <stdlib.h>

#include "base/rng.h"
#include "tests/nn/support/builder.h"
#include "tests/nn/support/fixture.h"
#include "tests/nn/support/random_case.h"

/* The sanitizers are slow, and test_parity takes every case through them. */
#ifdef __SANITIZE_ADDRESS__
enum { CASE_STRIDE = 11 };
#else
enum { CASE_STRIDE = 1 };
#endif

enum { PROBES = 4 };
static const double tolerance = 5e-3;

typedef struct {
    Fixture f;
    Network *net;
    float *gradients;
} Subject;

static double objective(const Subject *s) {
    Error err;
    LossTotals totals;
    network_set_weights(s->net, s->f.weights);
    network_backprop(s->net, s->f.batch, s->f.n, (Noise){7, 1, 0}, false);
    ASSERT_OK(fixture_take_losses(&s->f, s->net, &totals, &err), err);
    return totals.loss / s->f.n;
}

static double measured_slope(const Subject *s, size_t i, float step) {
    const float middle = s->f.weights[i], high = middle + step, low = middle - step;
    s->f.weights[i] = high;
    const double above = objective(s);
    s->f.weights[i] = low;
    const double below = objective(s);
    s->f.weights[i] = middle;
    return (above - below) / ((double)high - low);
}

/* A long step may cross a kink and a short one drowns in rounding, so any one step may do. */
static void check_weight(const Subject *s, const char *name, const Param *param, size_t i,
                         double scale) {
    static const float steps[] = {1e-2f, 2e-3f, 4e-4f, 5e-2f, 8e-5f};
    double slope = 0;
    for (size_t k = 0; k < COUNT_OF(steps); k++) {
        slope = measured_slope(s, i, steps[k]);
        if (fabs(slope - s->gradients[i]) <= tolerance * scale) return;
    }
    fail_msg("%s: %s[%zu] has gradient %g, but the loss's slope is %g", name, param->name,
             i - param->offset, (double)s->gradients[i], slope);
}

static size_t steepest(const float *gradients, size_t first, size_t count) {
    size_t best = first;
    for (size_t i = first; i < first + count; i++)
        if (fabsf(gradients[i]) > fabsf(gradients[best])) best = i;
    return best;
}

/* Errors are judged against the parameter's steepest slope, unless that is nearly nothing. */
static void check_param(const Subject *s, const char *name, const Param *param, Rng *rng) {
    const size_t best = steepest(s->gradients, param->offset, param->count);
    const double own = fabsf(s->gradients[best]), scale = fmax(own, 1e-3);
    if (!param_is_trained(param)) {
        assert_true(own == 0);
        return;
    }
    check_weight(s, name, param, best, scale);
    for (int probe = 0; probe < PROBES; probe++)
        check_weight(s, name, param, param->offset + rng_below(rng, param->count), scale);
}

static void check_case(Backend *be, const OpCase *c) {
    Error err;
    Subject s;
    ASSERT_OK(fixture_build(c, 1, false, &s.f, &err), err);
    s.net = new_network(be, s.f.graph, NETWORK_TRAIN, s.f.n);
    s.gradients = floats_allocate(graph_weight_count(s.f.graph));
    const double loss = objective(&s);
    ASSERT_OK(network_get_gradients(s.net, s.gradients, &err), err);
    assert_true(loss > 0 && fabs(s.gradients[0] - loss) < 1e-5 * loss);
    Rng rng = rng_seeded(1, 0);
    for (ParamId id = 1; id <= graph_param_count(s.f.graph); id++)
        check_param(&s, c->name, graph_param(s.f.graph, id), &rng);
    free(s.gradients);
    network_free(s.net);
    fixture_free(&s.f);
}

static void gradients_match_differences(void **state) {
    (void)state;
    Backend *be = new_backend("portable", 1);
    for (size_t i = 0; i < op_case_count; i += CASE_STRIDE) check_case(be, &op_cases[i]);
    for (uint64_t seed = 0; seed < 200; seed += CASE_STRIDE) {
        char name[32];
        snprintf(name, sizeof name, "random case %d", (int)seed);
        OpCase c = random_case(seed);
        c.name = name;
        check_case(be, &c);
    }
    backend_close(be);
}

static void the_cases_hold_every_op_and_activation(void **state) {
    (void)state;
    bool ops[OP_COUNT + 1] = {0}, activations[ACT_COUNT] = {0};
    for (size_t i = 0; i < op_case_count; i++)
        for (int k = 0; k < CASE_MAX_NODES; k++) {
            ops[op_cases[i].nodes[k].op] = true;
            activations[op_cases[i].nodes[k].activation] = true;
        }
    for (int op = 0; op < OP_COUNT; op++)
        if (!ops[op]) fail_msg("no case has the op %s", op_name((OpKind)op));
    for (int kind = 0; kind < ACT_COUNT; kind++)
        if (!activations[kind]) fail_msg("no case has %s", activation_name((Activation)kind));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_differences),
        cmocka_unit_test(the_cases_hold_every_op_and_activation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
