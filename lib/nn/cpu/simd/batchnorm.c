/* Batch norm with its residual and activation: two passes over memory each way.
 *
 * The tensor is read as lines that hold a whole number of rows, and where possible a whole number
 * of vectors too, so that 4 channels fill the vectors as well as 64 do. Per-channel values are
 * repeated to the length of a line. */
#include <string.h>

#include "base/macros.h"
#include "nn/cpu/portable/portable.h"
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"

enum {
    MAX_LINE = 2048, /* Lines live on the stack; wider layers go to the portable kernels. */
    MIN_LINE = 8 * LANES,
    LINES_PER_SUBTOTAL = 128, /* Summing in two levels keeps large batches accurate. */
};

typedef struct {
    _Alignas(Vec) float at[MAX_LINE];
} Line;

typedef struct {
    const BatchNormArgs *args;
    size_t channels, line, count; /* In floats. */
    float *totals;                /* [2, channels]: the team's two sums. */
    float *dy;                    /* This and the rest are for backward. */
    Grad dx;
    float *dgamma, *dbeta;
} BatchnormJob;

static BatchnormJob make_job(const BatchNormArgs *a, float *totals) {
    const size_t channels = (size_t)a->x.c;
    size_t line = channels;
    while ((line % LANES || line < MIN_LINE) && 2 * line <= MAX_LINE) line *= 2;
    memset(totals, 0, 2 * channels * sizeof(float));
    return (BatchnormJob){a, channels, line, tensor_count(a->x), .totals = totals};
}

/* Repeats the first `channels` values to the end of the line. */
static void repeat(const BatchnormJob *job, Line *line) {
    for (size_t filled = job->channels; filled < job->line; filled *= 2) {
        memcpy(line->at + filled, line->at, filled * sizeof(float));
    }
    for (size_t j = job->line; j % LANES; j++) line->at[j] = 0;
}

static void fill(const BatchnormJob *job, Line *line, const float *values) {
    memcpy(line->at, values, job->channels * sizeof(float));
    repeat(job, line);
}

/* Two sums for each channel, gathered a line at a time. */
typedef struct {
    Line first, second;
    float totals[2 * MAX_LINE];
    size_t lines;
} Sums;

static void sums_clear_lines(const BatchnormJob *job, Sums *sums) {
    memset(sums->first.at, 0, vec_padded(job->line) * sizeof(float));
    memset(sums->second.at, 0, vec_padded(job->line) * sizeof(float));
    sums->lines = 0;
}

static void sums_start(const BatchnormJob *job, Sums *sums) {
    memset(sums->totals, 0, 2 * job->channels * sizeof(float));
    sums_clear_lines(job, sums);
}

/* first += a, second += a * b */
VEC_INLINE void sums_add(Sums *sums, size_t j, Vec a, Vec b) {
    vec_store(sums->first.at + j, vec_load(sums->first.at + j) + a);
    vec_store(sums->second.at + j, vec_fma(a, b, vec_load(sums->second.at + j)));
}

static void sums_flush(const BatchnormJob *job, Sums *sums) {
    const size_t channels = job->channels, rows = job->line / channels;
    add_column_sums(sums->totals, sums->first.at, rows, channels, channels);
    add_column_sums(sums->totals + channels, sums->second.at, rows, channels, channels);
    sums_clear_lines(job, sums);
}

static void sums_end_line(const BatchnormJob *job, Sums *sums) {
    if (++sums->lines == LINES_PER_SUBTOTAL) sums_flush(job, sums);
}

static void sums_finish(Member me, const BatchnormJob *job, Sums *sums) {
    sums_flush(job, sums);
    team_add_to(me, job->totals, sums->totals, 2 * job->channels);
}

/* Forward. */

/* Sums differences from the first row and their squares: plain squares would cancel where the mean
 * is large beside the deviation. */
static void sum_moments(Member me, const BatchnormJob *job) {
    const float *x = job->args->x.data;
    Line origin;
    Sums sums;
    fill(job, &origin, x);
    sums_start(job, &sums);
    const Range mine = team_share(me, job->count, job->line);
    for (size_t at = mine.begin; at < mine.end; at += job->line) {
        const size_t width = MIN(job->line, mine.end - at);
        for (size_t j = 0; j < width; j += LANES) {
            const int lanes = vec_lanes_at(j, width);
            const Vec offset = stream_load(x + at + j, lanes) - vec_load_part(origin.at + j, lanes);
            sums_add(&sums, j, offset, offset);
        }
        sums_end_line(job, &sums);
    }
    sums_finish(me, job, &sums);
}

static void settle_statistics(const BatchnormJob *job, size_t c) {
    const BatchNormArgs *a = job->args;
    const double rows = (double)tensor_rows(a->x), offset = (double)job->totals[c] / rows;
    const double spread = (double)job->totals[job->channels + c] / rows - offset * offset;
    const float mean = ((const float *)a->x.data)[c] + (float)offset;
    const float variance = spread < 0 ? 0 : (float)spread;
    a->mean[c] = mean;
    a->rstd[c] = 1 / sqrtf(variance + a->epsilon);
    if (!isfinite(mean) || !isfinite(variance)) return;
    const float unbiased = rows > 1 ? variance * (float)(rows / (rows - 1)) : variance;
    a->running_mean[c] += a->momentum * (mean - a->running_mean[c]);
    a->running_variance[c] += a->momentum * (unbiased - a->running_variance[c]);
}

static void use_running_statistics(const BatchNormArgs *a, size_t c) {
    a->mean[c] = a->running_mean[c];
    a->rstd[c] = 1 / sqrtf(a->running_variance[c] + a->epsilon);
}

/* The normalised value is (x - mean) * scale + beta. */
typedef struct {
    Line mean, scale, beta;
} ChannelScale;

static void fill_affine(const BatchnormJob *job, ChannelScale *affine) {
    const BatchNormArgs *a = job->args;
    fill(job, &affine->mean, a->mean);
    fill(job, &affine->beta, a->beta);
    for (size_t c = 0; c < job->channels; c++) affine->scale.at[c] = a->gamma[c] * a->rstd[c];
    repeat(job, &affine->scale);
}

VEC_INLINE Vec normalised(const ChannelScale *affine, size_t j, Vec centred) {
    return vec_fma(centred, vec_load(affine->scale.at + j), vec_load(affine->beta.at + j));
}

static void normalise(Member me, const BatchnormJob *job) {
    const BatchNormArgs *a = job->args;
    const float *x = a->x.data, *residual = a->epilogue.residual;
    float *y = a->y.data;
    const Activation activation = a->epilogue.activation;
    ChannelScale affine;
    fill_affine(job, &affine);
    const Range mine = team_share(me, job->count, job->line);
    for (size_t at = mine.begin; at < mine.end; at += job->line) {
        const size_t width = MIN(job->line, mine.end - at);
        for (size_t j = 0; j < width; j += LANES) {
            const int lanes = vec_lanes_at(j, width);
            const Vec centred = stream_load(x + at + j, lanes) - vec_load(affine.mean.at + j);
            Vec value = normalised(&affine, j, centred);
            if (residual) value += stream_load(residual + at + j, lanes);
            stream_store(y + at + j, activation == ACT_RELU ? vec_relu(value) : value, lanes);
        }
        if (activation != ACT_RELU) activate(activation, y + at, y + at, width);
    }
}

static void forward_share(Member me, const void *context) {
    const BatchnormJob *job = context;
    const bool from_batch = job->args->batch_statistics;
    if (from_batch) sum_moments(me, job);
    const Range mine = team_share(me, job->channels, LANES);
    for (size_t c = mine.begin; c < mine.end; c++) {
        if (from_batch)
            settle_statistics(job, c);
        else
            use_running_statistics(job->args, c);
    }
    team_barrier(me);
    normalise(me, job);
}

static void forward(Backend *be, const BatchNormArgs *a) {
    if (a->x.c > MAX_LINE) {
        portable_kernels.batchnorm(be, a);
        return;
    }
    float totals[2 * MAX_LINE];
    const BatchnormJob job = make_job(a, totals);
    team_run(team_size_for(be, 2 * job.count), forward_share, &job);
}

/* Backward. */

/* Without a residual, x says where the ReLU was open, so y is never read nor dy written. */
static bool recomputes_relu(const BatchNormArgs *a) {
    return a->epilogue.activation == ACT_RELU && !a->epilogue.residual;
}

VEC_INLINE Vec through_relu(Vec dy, Vec y) { return vec_if_less(vec_zero(), y, dy, vec_zero()); }

/* Sums dy and dy * (x - mean), with dy taken back through the activation. */
static void sum_gradients(Member me, const BatchnormJob *job, const ChannelScale *affine) {
    const BatchNormArgs *a = job->args;
    const float *x = a->x.data, *y = a->y.data;
    float *dy = job->dy;
    const bool relu = a->epilogue.activation == ACT_RELU, recompute = recomputes_relu(a);
    Sums sums;
    sums_start(job, &sums);
    const Range mine = team_share(me, job->count, job->line);
    for (size_t at = mine.begin; at < mine.end; at += job->line) {
        const size_t width = MIN(job->line, mine.end - at);
        if (!relu) scale_by_slope(a->epilogue.activation, dy + at, y + at, width);
        for (size_t j = 0; j < width; j += LANES) {
            const int lanes = vec_lanes_at(j, width);
            const Vec centred = stream_load(x + at + j, lanes) - vec_load(affine->mean.at + j);
            Vec gradient = stream_load(dy + at + j, lanes);
            if (recompute) {
                gradient = through_relu(gradient, normalised(affine, j, centred));
            } else if (relu) {
                gradient = through_relu(gradient, stream_load(y + at + j, lanes));
                vec_store_part(dy + at + j, gradient, lanes);
            }
            sums_add(&sums, j, gradient, centred);
        }
        sums_end_line(job, &sums);
    }
    sums_finish(me, job, &sums);
}

/* dx = scale * (dy - level - tilt * (x - mean)), where level and tilt are what reaches x through
 * the batch's mean and variance. */
static void input_gradient(Member me, const BatchnormJob *job, const ChannelScale *affine) {
    const BatchNormArgs *a = job->args;
    const float share = a->batch_statistics ? 1 / (float)tensor_rows(a->x) : 0;
    Line level, tilt;
    for (size_t c = 0; c < job->channels; c++) {
        level.at[c] = share * job->totals[c];
        tilt.at[c] = share * job->totals[job->channels + c] * a->rstd[c] * a->rstd[c];
    }
    repeat(job, &level);
    repeat(job, &tilt);
    const float *x = a->x.data, *dy = job->dy;
    float *dx = job->dx.data;
    const bool recompute = recomputes_relu(a), accumulate = job->dx.accumulate;
    const Range mine = team_share(me, job->count, job->line);
    for (size_t at = mine.begin; at < mine.end; at += job->line) {
        const size_t width = MIN(job->line, mine.end - at);
        for (size_t j = 0; j < width; j += LANES) {
            const int lanes = vec_lanes_at(j, width);
            const Vec centred = stream_load(x + at + j, lanes) - vec_load(affine->mean.at + j);
            Vec gradient = stream_load(dy + at + j, lanes);
            if (recompute) gradient = through_relu(gradient, normalised(affine, j, centred));
            gradient -= vec_fma(centred, vec_load(tilt.at + j), vec_load(level.at + j));
            stream_put(dx + at + j, gradient * vec_load(affine->scale.at + j), lanes, accumulate);
        }
    }
}

static void backward_share(Member me, const void *context) {
    const BatchnormJob *job = context;
    ChannelScale affine;
    fill_affine(job, &affine);
    sum_gradients(me, job, &affine);
    const Range mine = team_share(me, job->channels, LANES);
    for (size_t c = mine.begin; c < mine.end; c++) {
        if (job->dbeta) job->dbeta[c] += job->totals[c];
        if (job->dgamma) job->dgamma[c] += job->totals[job->channels + c] * job->args->rstd[c];
    }
    if (job->dx.data) input_gradient(me, job, &affine);
}

static void backward(Backend *be, const BatchNormArgs *a, void *dy, Grad dx, float *dgamma,
                     float *dbeta) {
    if (a->x.c > MAX_LINE) {
        portable_kernels.batchnorm_backward(be, a, dy, dx, dgamma, dbeta);
        return;
    }
    float totals[2 * MAX_LINE];
    BatchnormJob job = make_job(a, totals);
    job.dy = dy;
    job.dx = dx;
    job.dgamma = dgamma;
    job.dbeta = dbeta;
    team_run(team_size_for(be, 3 * job.count), backward_share, &job);
}

void install_batchnorm(Kernels *table) {
    table->batchnorm = forward;
    table->batchnorm_backward = backward;
}
