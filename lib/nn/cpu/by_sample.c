#include "nn/cpu/by_sample.h"

#include "nn/cpu/portable/portable.h"
#include "nn/cpu/team.h"

/* Where the samples start in an optional array that holds `bytes` for each. */
static void *from_sample(const void *data, Range samples, size_t bytes) {
    return data ? (char *)data + samples.begin * bytes : NULL;
}

static size_t sample_bytes(Tensor t) { return tensor_sample_count(t) * type_bytes(t.type); }

static Tensor tensor_part(Tensor t, Range samples) {
    t.data = from_sample(t.data, samples, sample_bytes(t));
    t.n = (int)(samples.end - samples.begin);
    return t;
}

static Grad grad_part(Grad grad, Tensor like, Range samples) {
    grad.data = from_sample(grad.data, samples, sample_bytes(like));
    return grad;
}

typedef struct {
    Backend *be;
    const ScoresArgs *args;
    const float *dy; /* NULL going forward. */
    Grad dx;
} ScoresJob;

static void scores_share(Member me, const void *context) {
    const ScoresJob *job = context;
    ScoresArgs part = *job->args;
    const Range mine = team_share(me, (size_t)part.y.n, 1);
    part.x = tensor_part(part.x, mine);
    part.candidates = tensor_part(part.candidates, mine);
    part.y = tensor_part(part.y, mine);
    if (job->dy) {
        portable_kernels.scores_backward(job->be, &part,
                                         from_sample(job->dy, mine, sample_bytes(part.y)),
                                         grad_part(job->dx, part.x, mine));
    } else {
        portable_kernels.scores(job->be, &part);
    }
}

static void scores_backward(Backend *be, const ScoresArgs *a, const float *dy, Grad dx) {
    team_run(team_size_for(be, tensor_count(a->x)), scores_share, &(ScoresJob){be, a, dy, dx});
}

static void scores(Backend *be, const ScoresArgs *a) {
    team_run(team_size_for(be, tensor_count(a->x)), scores_share, &(ScoresJob){be, a});
}

typedef struct {
    LossTotals totals;
    float objective;
} LossPart;

typedef struct {
    Backend *be;
    void (*kernel)(Backend *be, const LossArgs *a, Grad dx);
    const LossArgs *args;
    Grad dx;
    LossPart *parts; /* One for each member. */
} LossJob;

static void loss_share(Member me, const void *context) {
    const LossJob *job = context;
    const LossArgs *a = job->args;
    const Range mine = team_share(me, (size_t)a->x.n, 1);
    if (mine.begin == mine.end) return;
    LossPart sums = {0};
    LossArgs part = *a;
    part.x = tensor_part(a->x, mine);
    part.labels = from_sample(a->labels, mine, sizeof *a->labels);
    part.targets = from_sample(a->targets, mine, tensor_sample_count(a->x) * sizeof(float));
    part.weights = from_sample(a->weights, mine, sizeof *a->weights);
    part.scale = (float)((double)a->scale * part.x.n / a->x.n);
    part.totals = &sums.totals;
    part.objective = &sums.objective;
    job->kernel(job->be, &part, grad_part(job->dx, a->x, mine));
    job->parts[me.index] = sums;
}

static void run_loss(LossJob job, size_t cycles_each) {
    const LossArgs *a = job.args;
    const size_t size = team_size_for(job.be, cycles_each * tensor_count(a->x));
    LossPart parts[TEAM_MAX_SIZE];
    for (size_t i = 0; i < size; i++) parts[i] = (LossPart){0};
    job.parts = parts;
    team_run(size, loss_share, &job);
    for (size_t i = 0; i < size; i++) {
        a->totals->loss += parts[i].totals.loss;
        a->totals->weight += parts[i].totals.weight;
        a->totals->correct += parts[i].totals.correct;
        if (a->objective) *a->objective += parts[i].objective;
    }
}

static void cross_entropy(Backend *be, const LossArgs *a, Grad dx) {
    run_loss((LossJob){be, portable_kernels.cross_entropy, a, dx}, 30);
}

static void squared_error(Backend *be, const LossArgs *a, Grad dx) {
    run_loss((LossJob){be, portable_kernels.squared_error, a, dx}, 10);
}

void by_sample_install(Kernels *table) {
    table->scores = scores;
    table->scores_backward = scores_backward;
    table->cross_entropy = cross_entropy;
    table->squared_error = squared_error;
}
