/* A linear layer whose weights each sample picks. It has few outputs, so a sample's inputs stay in
 * the cache while its bucket's rows pass by, and no other bucket costs anything. */
#include <string.h>

#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/team.h"

typedef struct {
    const BucketLinearArgs *args;
    const float *dy;
    Grad dx;
    float *dweight, *dbias;
} BucketJob;

static size_t weight_rows(const BucketLinearArgs *a) { return (size_t)a->buckets * (size_t)a->y.c; }

/* Each member's sums for the weights, and after them for the biases. */
static size_t member_floats(const BucketLinearArgs *a) {
    return vec_padded(weight_rows(a) * ((size_t)a->x.c + 1)) + LANES;
}

static WorkspaceSize needs(Backend *be, const BucketLinearArgs *a) {
    const size_t members = a->workspace.training ? team_limit(be) : 0;
    return (WorkspaceSize){0, members * member_floats(a) * sizeof(float)};
}

static size_t team_size(const Backend *be, const BucketLinearArgs *a) {
    return team_size_for(be, tensor_count(a->x) * (size_t)(a->y.c + LANES) / LANES);
}

static bool has_bucket(const BucketLinearArgs *a, size_t sample) {
    return a->bucket[sample] >= 0 && a->bucket[sample] < a->buckets;
}

static void forward_share(Member me, const void *context) {
    const BucketLinearArgs *a = context;
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    const Range mine = team_share(me, (size_t)a->y.n, LANES);
    for (size_t sample = mine.begin; sample < mine.end; sample++) {
        const float *x = (const float *)a->x.data + sample * in;
        float *y = (float *)a->y.data + sample * out;
        if (!has_bucket(a, sample)) {
            memset(y, 0, out * sizeof(float));
            continue;
        }
        for (size_t o = 0, row = (size_t)a->bucket[sample] * out; o < out; o++, row++)
            y[o] = dot_product(x, a->weight + row * in, in) + (a->bias ? a->bias[row] : 0);
    }
}

static void forward(Backend *be, const BucketLinearArgs *a) {
    team_run(team_size(be, a), forward_share, a);
}

static void backward_share(Member me, const void *context) {
    const BucketJob *job = context;
    const BucketLinearArgs *a = job->args;
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c, weights = weight_rows(a) * in;
    float *sums = (float *)a->workspace.scratch + me.index * member_floats(a);
    memset(sums, 0, member_floats(a) * sizeof(float));
    const Range mine = team_share(me, (size_t)a->y.n, LANES);
    for (size_t sample = mine.begin; sample < mine.end; sample++) {
        const float *x = (const float *)a->x.data + sample * in;
        float *dx = job->dx.data ? (float *)job->dx.data + sample * in : NULL;
        if (!has_bucket(a, sample)) {
            if (dx && !job->dx.accumulate) memset(dx, 0, in * sizeof(float));
            continue;
        }
        for (size_t o = 0, row = (size_t)a->bucket[sample] * out; o < out; o++, row++) {
            const float dy = job->dy[sample * out + o];
            sums[weights + row] += dy;
            if (job->dweight) put_scaled(sums + row * in, dy, x, in, true);
            if (dx) put_scaled(dx, dy, a->weight + row * in, in, job->dx.accumulate || o > 0);
        }
    }
    if (job->dweight) team_add_to(me, job->dweight, sums, weights);
    if (job->dbias) team_add_to(me, job->dbias, sums + weights, weight_rows(a));
}

static void backward(Backend *be, const BucketLinearArgs *a, const void *dy, Grad dx,
                     float *dweight, float *dbias) {
    team_run(team_size(be, a), backward_share, &(BucketJob){a, dy, dx, dweight, dbias});
}

void install_bucket_linear(Kernels *table) {
    table->bucket_linear_needs = needs;
    table->bucket_linear = forward;
    table->bucket_linear_backward = backward;
}
