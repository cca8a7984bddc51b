/* Direct 3x3 convolution of a group of boards, one in each lane, so that the vectors are full
 * however few the channels are. A group is an array of Vec, indexed as one board's floats are. */
#include <string.h>

#include "base/macros.h"
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/matmul_job.h"
#include "nn/cpu/simd/methods.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/simd/transpose.h"

enum { SIDE = 8, SQUARES = SIDE * SIDE, TAPS = 9 };

/* Tap t from input channel i to output channel o is data[o * out + t * tap + i * in]. */
typedef struct {
    const float *data;
    ptrdiff_t out, tap, in;
} Filters;

/* One member's scratch memory. */
typedef struct {
    Vec *x, *y;
    Vec *sums;    /* The weights' gradients and then the bias's, lane by lane. */
    float *total; /* The same, summed over the lanes. */
} Space;

static size_t parameter_count(const MatmulArgs *a) {
    return (matmul_depth(a) + 1) * (size_t)a->y.c;
}

static size_t member_vectors(const MatmulArgs *a) {
    return SQUARES * (size_t)(a->x.c + a->y.c) + parameter_count(a) +
           DIV_UP(parameter_count(a), LANES);
}

static Space space_of(const MatmulArgs *a, Member me) {
    Vec *x = (Vec *)a->workspace.scratch + me.index * member_vectors(a);
    Vec *y = x + SQUARES * a->x.c, *sums = y + SQUARES * a->y.c;
    return (Space){x, y, sums, (float *)(sums + parameter_count(a))};
}

static void load_group(Vec *group, const float *boards, size_t count, size_t floats) {
    if (count < LANES) memset(group, 0, floats * sizeof(Vec));
    transpose((float *)group, LANES, (Matrix){boards, count, floats, floats}, 1, false);
}

static void store_group(float *boards, const Vec *group, size_t count, size_t floats,
                        bool accumulate) {
    transpose(boards, floats, (Matrix){(const float *)group, floats, count, LANES}, 1, accumulate);
}

/* One rank of one output channel gains three taps of one rank of one input channel. */
VEC_INLINE void add_taps(Vec sums[SIDE], const Vec *x, ptrdiff_t x_step, const float *taps,
                         ptrdiff_t tap_step) {
    const Vec left = vec_splat(taps[0]), middle = vec_splat(taps[tap_step]);
    const Vec right = vec_splat(taps[2 * tap_step]);
    UNROLL for (int file = 0; file < SIDE; file++) {
        const Vec value = x[file * x_step];
        if (file > 0) sums[file - 1] = vec_fma(right, value, sums[file - 1]);
        sums[file] = vec_fma(middle, value, sums[file]);
        if (file + 1 < SIDE) sums[file + 1] = vec_fma(left, value, sums[file + 1]);
    }
}

static void convolve(Vec *y, int out, const Vec *x, int in, Filters filters, const float *bias) {
    for (int rank = 0; rank < SIDE; rank++) {
        for (int o = 0; o < out; o++) {
            Vec sums[SIDE];
            UNROLL for (int file = 0; file < SIDE; file++) sums[file] =
                vec_splat(bias ? bias[o] : 0);
            for (int from = MAX(rank - 1, 0); from <= MIN(rank + 1, SIDE - 1); from++) {
                const float *taps =
                    filters.data + o * filters.out + 3 * (from - rank + 1) * filters.tap;
                for (int i = 0; i < in; i++) {
                    add_taps(sums, x + from * SIDE * in + i, in, taps + i * filters.in,
                             filters.tap);
                }
            }
            UNROLL for (int file = 0; file < SIDE; file++) {
                y[(rank * SIDE + file) * out + o] = sums[file];
            }
        }
    }
}

/* Three taps gain the products of one rank of dy with one rank of x. */
VEC_INLINE void add_tap_gradients(Vec taps[3], const Vec dy[SIDE], const Vec *x, ptrdiff_t x_step) {
    UNROLL for (int file = 0; file < SIDE; file++) {
        const Vec value = x[file * x_step];
        if (file + 1 < SIDE) taps[0] = vec_fma(dy[file + 1], value, taps[0]);
        taps[1] = vec_fma(dy[file], value, taps[1]);
        if (file > 0) taps[2] = vec_fma(dy[file - 1], value, taps[2]);
    }
}

/* `sums`, `dy` and `x` point at one filter and its two channels. */
static void add_filter_gradient(Vec *sums, const Vec *dy, int out, const Vec *x, int in) {
    Vec taps[TAPS];
    UNROLL for (int tap = 0; tap < TAPS; tap++) taps[tap] = vec_zero();
    for (int rank = 0; rank < SIDE; rank++) {
        Vec line[SIDE];
        UNROLL for (int file = 0; file < SIDE; file++) line[file] = dy[(rank * SIDE + file) * out];
        UNROLL for (int row = 0; row < 3; row++) {
            const int from = rank + row - 1;
            if (from < 0 || from >= SIDE) continue;
            add_tap_gradients(taps + 3 * row, line, x + from * SIDE * in, in);
        }
    }
    UNROLL for (int tap = 0; tap < TAPS; tap++) sums[tap * in] += taps[tap];
}

static void add_parameter_gradients(const MatmulJob *job, Space s) {
    const int in = job->args->x.c, out = job->args->y.c;
    for (int o = 0; o < out && job->dweight; o++) {
        for (int i = 0; i < in; i++) {
            add_filter_gradient(s.sums + o * TAPS * in + i, s.y + o, out, s.x + i, in);
        }
    }
    if (!job->dbias) return;
    const size_t width = (size_t)out * LANES;
    add_column_sums((float *)(s.sums + out * TAPS * in), (const float *)s.y, SQUARES, width, width);
}

static size_t team_size(const Backend *be, const MatmulArgs *a) {
    return MIN(matmul_team_size(be, a), DIV_UP((size_t)a->x.n, LANES));
}

static WorkspaceSize needs(Backend *be, const MatmulArgs *a) {
    return (WorkspaceSize){0, team_limit(be) * member_vectors(a) * sizeof(Vec)};
}

static void forward_share(Member me, const void *context) {
    const MatmulArgs *a = context;
    const size_t x_floats = tensor_sample_count(a->x), y_floats = tensor_sample_count(a->y);
    const Filters filters = {a->weight, TAPS * a->x.c, a->x.c, 1};
    const Space s = space_of(a, me);
    const Range mine = team_share(me, (size_t)a->x.n, LANES);
    for (size_t first = mine.begin; first < mine.end; first += LANES) {
        const size_t count = MIN(mine.end - first, LANES);
        const float *residual = optional_at(a->epilogue.residual, first * y_floats);
        float *y = (float *)a->y.data + first * y_floats;
        load_group(s.x, (const float *)a->x.data + first * x_floats, count, x_floats);
        convolve(s.y, a->y.c, s.x, a->x.c, filters, a->bias);
        store_group(y, s.y, count, y_floats, false);
        if (residual) floats_put(y, residual, count * y_floats, true);
        activate(a->epilogue.activation, y, y, count * y_floats);
    }
}

static void forward(Backend *be, const MatmulArgs *a) {
    team_run(team_size(be, a), forward_share, a);
}

static void backward_share(Member me, const void *context) {
    const MatmulJob *job = context;
    const MatmulArgs *a = job->args;
    const size_t x_floats = tensor_sample_count(a->x), y_floats = tensor_sample_count(a->y);
    const size_t out = (size_t)a->y.c, weights = parameter_count(a) - out;
    const Filters flipped = {a->weight + (TAPS - 1) * a->x.c, 1, -a->x.c, TAPS * a->x.c};
    const Space s = space_of(a, me);
    memset(s.sums, 0, parameter_count(a) * sizeof(Vec));
    const Range mine = team_share(me, (size_t)a->x.n, LANES);
    for (size_t first = mine.begin; first < mine.end; first += LANES) {
        const size_t count = MIN(mine.end - first, LANES), at = first * x_floats;
        load_group(s.y, job->dy + first * y_floats, count, y_floats);
        if (job->dweight) load_group(s.x, (const float *)a->x.data + at, count, x_floats);
        add_parameter_gradients(job, s);
        if (!job->dx.data) continue;
        convolve(s.x, a->x.c, s.y, a->y.c, flipped, NULL);
        store_group((float *)job->dx.data + at, s.x, count, x_floats, job->dx.accumulate);
    }
    for (size_t i = 0; i < parameter_count(a); i++) s.total[i] = vec_sum(s.sums[i]);
    if (job->dweight) team_add_to(me, job->dweight, s.total, weights);
    if (job->dbias) team_add_to(me, job->dbias, s.total + weights, out);
}

static void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias) {
    epilogue_backward(be, a->epilogue, a->y, dy);
    team_run(team_size(be, a), backward_share, &(MatmulJob){a, dy, dx, dweight, dbias});
}

const MatmulKernels conv_narrow = {.needs = needs, .forward = forward, .backward = backward};
