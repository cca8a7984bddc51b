#include <assert.h>

#include "nn/cpu/portable/loops.h"

/* One sample's operands. */
typedef struct {
    const float *x, *targets; /* No targets: there is a label. */
    size_t count, label;
    float *dx;     /* Optional. */
    double factor; /* From the gradient of this sample's loss to that of the objective. */
} LossSample;

typedef struct {
    double loss;
    bool correct;
} SampleLoss;

static void total_losses(const LossArgs *a, Grad dx_grad,
                         SampleLoss (*loss_of)(const LossArgs *, const LossSample *)) {
    const size_t count = tensor_sample_count(a->x);
    const double share = (double)a->scale / a->x.n;
    float *dx = open_gradient(dx_grad, a->x);
    double sum = 0;
    for (size_t i = 0; i < (size_t)a->x.n; i++) {
        const double weight = a->weights ? a->weights[i] : 1;
        const int label = a->labels ? a->labels[i] : 0;
        if (weight == 0 || label < 0 || (size_t)label >= count) continue;
        const LossSample sample = {
            .x = (const float *)a->x.data + i * count,
            .targets = a->labels ? NULL : a->targets + i * count,
            .count = count,
            .label = (size_t)label,
            .dx = dx ? dx + i * count : NULL,
            .factor = share * weight,
        };
        const SampleLoss outcome = loss_of(a, &sample);
        sum += weight * outcome.loss;
        a->totals->weight += weight;
        a->totals->correct += outcome.correct ? weight : 0;
    }
    a->totals->loss += sum;
    if (a->objective) *a->objective += (float)(share * sum);
}

static size_t first_largest(const float *x, size_t count) {
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        if (x[k] > x[best]) best = k;
    return best;
}

static bool masked(float x) { return x == -INFINITY; }

static double plain_target(const LossSample *s, size_t k) {
    return s->targets ? s->targets[k] : k == s->label;
}

/* Sums over the elements that are not masked, with x taken relative to the largest. */
typedef struct {
    double count, x, exponentials, targets, target_x;
} SoftmaxSums;

static SoftmaxSums softmax_sums(const LossSample *s, float largest) {
    SoftmaxSums sums = {0};
    for (size_t k = 0; k < s->count; k++) {
        if (masked(s->x[k])) continue;
        const double x = (double)s->x[k] - largest, target = plain_target(s, k);
        sums.count++;
        sums.x += x;
        sums.exponentials += expf((float)x);
        sums.targets += target;
        sums.target_x += target * x;
    }
    return sums;
}

static SampleLoss cross_entropy_of(const LossArgs *a, const LossSample *s) {
    const size_t best = first_largest(s->x, s->count);
    const size_t wanted = s->targets ? first_largest(s->targets, s->count) : s->label;
    if (!s->targets && masked(s->x[s->label])) return (SampleLoss){INFINITY, false};
    const SoftmaxSums sums = softmax_sums(s, s->x[best]);
    if (sums.count == 0) return (SampleLoss){0, best == wanted};
    /* Each smoothed target is kept * plain + spread. */
    const double kept = 1 - (double)a->smoothing, spread = a->smoothing / sums.count;
    const double mass = kept * sums.targets + a->smoothing, share = mass / sums.exponentials;
    for (size_t k = 0; s->dx && k < s->count; k++) {
        if (masked(s->x[k])) continue;
        const double target = kept * plain_target(s, k) + spread;
        s->dx[k] += (float)(s->factor * (share * expf(s->x[k] - s->x[best]) - target));
    }
    const double loss = mass * log(sums.exponentials) - kept * sums.target_x - spread * sums.x;
    return (SampleLoss){loss, best == wanted};
}

void portable_cross_entropy(Backend *be, const LossArgs *a, Grad dx) {
    (void)be;
    total_losses(a, dx, cross_entropy_of);
}

static SampleLoss squared_error_of(const LossArgs *a, const LossSample *s) {
    (void)a;
    assert(s->targets);
    double sum = 0;
    for (size_t k = 0; k < s->count; k++) {
        const double error = (double)s->x[k] - s->targets[k];
        sum += error * error;
        if (s->dx) s->dx[k] += (float)(s->factor * 2 * error / (double)s->count);
    }
    return (SampleLoss){sum / (double)s->count, false};
}

void portable_squared_error(Backend *be, const LossArgs *a, Grad dx) {
    (void)be;
    total_losses(a, dx, squared_error_of);
}
