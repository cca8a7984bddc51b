/* Layer norm. A row stays in cache between its passes, so memory is read once each way. */
#include <string.h>

#include "nn/cpu/portable/portable.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/team.h"

enum { MAX_WIDTH = 4096 }; /* Backward sums on the stack; wider layers use the portable kernel. */

/* x - mean in the lanes in use, and 0 in the others. */
VEC_INLINE Vec load_centred(const float *x, float mean, int lanes) {
    return vec_keep_first(vec_load_part(x, lanes) - vec_splat(mean), lanes);
}

static void forward_row(const LayerNormArgs *a, size_t row) {
    const size_t width = (size_t)a->x.c;
    const float *x = (const float *)a->x.data + row * width, *gamma = a->gamma, *beta = a->beta;
    float *y = (float *)a->y.data + row * width;
    Vec sum = vec_zero(), squares = vec_zero();
    for (size_t j = 0; j < width; j += LANES) sum += stream_load(x + j, vec_lanes_at(j, width));
    const float mean = vec_sum(sum) / (float)width;
    for (size_t j = 0; j < width; j += LANES) {
        const Vec centred = load_centred(x + j, mean, vec_lanes_at(j, width));
        squares = vec_fma(centred, centred, squares);
    }
    const float rstd = 1 / sqrtf(vec_sum(squares) / (float)width + a->epsilon);
    for (size_t j = 0; j < width; j += LANES) {
        const int lanes = vec_lanes_at(j, width);
        const Vec unit = (vec_load_part(x + j, lanes) - vec_splat(mean)) * vec_splat(rstd);
        const Vec value =
            vec_fma(unit, vec_load_part(gamma + j, lanes), vec_load_part(beta + j, lanes));
        stream_store(y + j, value, lanes);
    }
    a->mean[row] = mean;
    a->rstd[row] = rstd;
}

static void forward_share(Member me, const void *context) {
    const LayerNormArgs *a = context;
    const Range mine = team_share(me, tensor_rows(a->x), LANES);
    for (size_t row = mine.begin; row < mine.end; row++) forward_row(a, row);
}

static void forward(Backend *be, const LayerNormArgs *a) {
    team_run(team_size_for(be, 2 * tensor_count(a->x)), forward_share, a);
}

typedef struct {
    const LayerNormArgs *args;
    const float *dy;
    Grad dx;
    float *dgamma, *dbeta;
} LayernormJob;

/* With u the normalised x and g = gamma * dy: dx = rstd * (g - mean(g) - u * mean(g * u)). */
static void backward_row(const LayernormJob *job, size_t row, float *dgamma, float *dbeta) {
    const LayerNormArgs *a = job->args;
    const size_t width = (size_t)a->x.c, at = row * width;
    const float *x = (const float *)a->x.data + at, *dy = job->dy + at, *gamma = a->gamma;
    const Vec mean = vec_splat(a->mean[row]), rstd = vec_splat(a->rstd[row]);
    Vec sum = vec_zero(), weighted = vec_zero();
    for (size_t j = 0; j < width; j += LANES) {
        const int lanes = vec_lanes_at(j, width);
        const Vec unit = (stream_load(x + j, lanes) - mean) * rstd;
        const Vec gradient = stream_load(dy + j, lanes);
        const Vec g = gradient * vec_load_part(gamma + j, lanes);
        vec_store(dgamma + j, vec_fma(gradient, unit, vec_load(dgamma + j)));
        vec_store(dbeta + j, gradient + vec_load(dbeta + j));
        sum += g;
        weighted = vec_fma(g, unit, weighted);
    }
    if (!job->dx.data) return;
    float *dx = (float *)job->dx.data + at;
    const bool accumulate = job->dx.accumulate;
    const Vec level = vec_splat(vec_sum(sum) / (float)width);
    const Vec tilt = vec_splat(vec_sum(weighted) / (float)width) * rstd;
    for (size_t j = 0; j < width; j += LANES) {
        const int lanes = vec_lanes_at(j, width);
        const Vec g = vec_load_part(dy + j, lanes) * vec_load_part(gamma + j, lanes);
        const Vec centred = vec_load_part(x + j, lanes) - mean;
        stream_put(dx + j, rstd * (g - vec_fma(centred, tilt, level)), lanes, accumulate);
    }
}

static void backward_share(Member me, const void *context) {
    const LayernormJob *job = context;
    const size_t width = (size_t)job->args->x.c;
    _Alignas(Vec) float dgamma[MAX_WIDTH], dbeta[MAX_WIDTH];
    memset(dgamma, 0, vec_padded(width) * sizeof(float));
    memset(dbeta, 0, vec_padded(width) * sizeof(float));
    const Range mine = team_share(me, tensor_rows(job->args->x), LANES);
    for (size_t row = mine.begin; row < mine.end; row++) backward_row(job, row, dgamma, dbeta);
    if (job->dgamma) team_add_to(me, job->dgamma, dgamma, width);
    if (job->dbeta) team_add_to(me, job->dbeta, dbeta, width);
}

static void backward(Backend *be, const LayerNormArgs *a, const void *dy, Grad dx, float *dgamma,
                     float *dbeta) {
    if (a->x.c > MAX_WIDTH) {
        portable_kernels.layernorm_backward(be, a, dy, dx, dgamma, dbeta);
        return;
    }
    team_run(team_size_for(be, 3 * tensor_count(a->x)), backward_share,
             &(LayernormJob){a, dy, dx, dgamma, dbeta});
}

void install_layernorm(Kernels *table) {
    table->layernorm = forward;
    table->layernorm_backward = backward;
}
