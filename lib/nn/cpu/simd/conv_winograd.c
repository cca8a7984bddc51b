/* Each thread takes its boards a block at a time: transform, 36 matmuls, transform back. The input
 * gradient is the same convolution with the kernels flipped. */
#include "base/macros.h"
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/conv_sparse.h"
#include "nn/cpu/simd/gemm.h"
#include "nn/cpu/simd/matmul_job.h"
#include "nn/cpu/simd/methods.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/simd/transpose.h"
#include "nn/cpu/simd/winograd_gradient.h"
#include "nn/cpu/simd/winograd_layout.h"

/* Filters: for each frequency, a packed matrix of [in, out]. */

static size_t filter_stride(size_t in, size_t out) { return odd_lines(packed_floats(in, out)); }

static size_t prepared_floats(const MatmulArgs *a) {
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    return FREQUENCIES *
           MAX(filter_stride(in, out), a->workspace.training ? filter_stride(out, in) : 0);
}

/* Inference keeps plain taps after the filters of a layer that may be a stem, as it changes the
 * number of channels. */
static size_t sparse_floats(const MatmulArgs *a) {
    if (a->workspace.training || a->x.c == a->y.c) return 0;
    return conv_sparse_floats((size_t)a->x.c, (size_t)a->y.c);
}

static float *sparse_taps(const MatmulArgs *a) {
    return sparse_floats(a) ? matmul_prepared(a) + prepared_floats(a) : NULL;
}

static void transform_filters(Member me, const void *context) {
    const MatmulArgs *a = context;
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    const Range mine = team_share(me, in, LANES);
    for (size_t o = 0; o < out; o += LANES) {
        for (size_t i = mine.begin; i < mine.end; i += LANES) {
            const int width = vec_lanes_at(i, in);
            Vec columns[TAPS][LANES], taps[TAPS];
            for (size_t tap = 0; tap < TAPS; tap++) {
                load_transposed(columns[tap], a->weight + (o * TAPS + tap) * in + i, TAPS * in,
                                vec_lanes_at(o, out), width);
            }
            for (size_t k = 0; k < (size_t)width; k++) {
                for (size_t tap = 0; tap < TAPS; tap++) taps[tap] = columns[tap][k];
                winograd_filters(matmul_prepared(a) + packed_offset(in, i + k, o),
                                 filter_stride(in, out), taps);
            }
        }
    }
}

static void transform_flipped_kernels(Member me, const MatmulArgs *a) {
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    const Range mine = team_share(me, out, 1);
    for (size_t o = mine.begin; o < mine.end; o++) {
        for (size_t i = 0; i < in; i += LANES) {
            Vec taps[TAPS];
            for (size_t tap = 0; tap < TAPS; tap++) {
                const float *from = a->weight + (o * TAPS + tap) * in + i;
                taps[TAPS - 1 - tap] = vec_load_part(from, vec_lanes_at(i, in));
            }
            winograd_filters(matmul_prepared(a) + packed_offset(out, o, i), filter_stride(out, in),
                             taps);
        }
    }
}

/* Forward, and the input gradient. */

typedef struct {
    size_t in, out; /* Channels. */
    const float *x, *filters, *bias, *addend;
    const float *sparse_taps; /* Optional. */
    float *y;
    Activation activation;
} Convolution;

static size_t convolve_floats(size_t in, size_t out) {
    const size_t tiles = block_boards(in, out) * BOARD_TILES;
    return (FREQUENCIES + 1) * spectrum_layout(tiles, MAX(in, out)).frequency;
}

/* Each frequency's matmuls overwrite the inputs of the one before, which halves the cache that a
 * block needs, and writes to lines that have just been read. */
static void multiply_frequencies(const Convolution *c, Spectrum matmuls, size_t tiles,
                                 Prefetch *boards_ahead) {
    const size_t stride = filter_stride(c->in, c->out);
    const size_t steps = gemm_steps(tiles, vec_padded(c->out), c->in);
    prefetch_spread(boards_ahead, FREQUENCIES * steps);
    for (size_t f = 0; f < FREQUENCIES; f++) {
        float *out = matmuls.data + f * matmuls.frequency;
        const float *in = out + matmuls.frequency, *filters = c->filters + f * stride;
        Prefetch next = {0};
        if (!boards_ahead->count && f + 1 < FREQUENCIES) {
            prefetch_add(&next, filters + stride, stride);
            prefetch_add(&next, in + matmuls.frequency, tiles * matmuls.row);
            prefetch_spread(&next, steps);
        }
        gemm_run(&(Gemm){.rows = tiles,
                         .columns = vec_padded(c->out),
                         .depth = c->in,
                         .left = left_rows(in, matmuls.row),
                         .right = right_packed(filters, c->in),
                         .out = out,
                         .out_row = matmuls.row,
                         .prefetch = next.count ? &next : boards_ahead});
    }
}

static BoardFinish board_finish(const Convolution *c, size_t board) {
    return (BoardFinish){c->bias, optional_at(c->addend, board * BOARD_SQUARES * c->out),
                         c->activation == ACT_RELU};
}

static void finish_board(const Convolution *c, size_t board, Spectrum matmuls) {
    const size_t count = BOARD_SQUARES * c->out;
    float *y = c->y + board * count;
    winograd_output(y, matmuls, c->out, board_finish(c, board));
    if (c->activation != ACT_RELU) activate(c->activation, y, y, count);
}

static bool convolve_if_sparse(const Convolution *c, size_t board) {
    const size_t count = BOARD_SQUARES * c->out;
    float *y = c->y + board * count;
    if (!c->sparse_taps ||
        !conv_sparse_board(y, c->x + board * BOARD_SQUARES * c->in,
                           (SparseFilters){c->in, c->out, c->sparse_taps}, board_finish(c, board)))
        return false;
    if (c->activation != ACT_RELU) activate(c->activation, y, y, count);
    return true;
}

static void convolve(const Convolution *c, Range boards, float *scratch) {
    const size_t block = block_boards(c->in, c->out);
    const size_t x_count = BOARD_SQUARES * c->in, y_count = BOARD_SQUARES * c->out;
    Spectrum matmuls = spectrum_layout(block * BOARD_TILES, MAX(c->in, c->out)), inputs = matmuls;
    matmuls.data = scratch;
    inputs.data = scratch + matmuls.frequency;
    for (size_t first = boards.begin; first < boards.end; first += block) {
        const size_t count = MIN(block, boards.end - first), next = first + count;
        for (size_t i = 0; i < count; i++) {
            winograd_input(spectrum_from_row(inputs, i * BOARD_TILES), c->x + (first + i) * x_count,
                           c->in);
        }
        Prefetch ahead = {0};
        if (filters_stay_cached(c->in, c->out) && first > boards.begin) {
            prefetch_add(&ahead, c->y + first * y_count, count * y_count);
            if (c->addend != c->y) {
                prefetch_add(&ahead, optional_at(c->addend, first * y_count), count * y_count);
            }
            prefetch_add(&ahead, c->x + next * x_count, MIN(block, boards.end - next) * x_count);
        }
        multiply_frequencies(c, matmuls, count * BOARD_TILES, &ahead);
        for (size_t i = 0; i < count; i++) {
            finish_board(c, first + i, spectrum_from_row(matmuls, i * BOARD_TILES));
        }
    }
}

/* Each board chooses its method by itself, so that the batch cannot change its result. */
static void convolve_mixed(const Convolution *c, Range boards, float *scratch) {
    size_t dense = boards.begin;
    for (size_t board = boards.begin; board < boards.end; board++) {
        if (!convolve_if_sparse(c, board)) continue;
        convolve(c, (Range){dense, board}, scratch);
        dense = board + 1;
    }
    convolve(c, (Range){dense, boards.end}, scratch);
}

/* The kernels. */

static size_t member_floats(const MatmulArgs *a) {
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c, forward = convolve_floats(in, out);
    if (!a->workspace.training) return forward;
    const size_t backward = MAX(convolve_floats(out, in), winograd_gradient_floats(in, out));
    return MAX(forward, backward);
}

static float *member_scratch(const MatmulArgs *a, size_t member) {
    return matmul_scratch(a, prepared_floats(a)) + member * member_floats(a);
}

static void convolve_batch(Member me, const Convolution *c, const MatmulArgs *a) {
    for (;;) {
        const Range boards = team_claim(me, (size_t)a->x.n, block_boards(c->in, c->out));
        if (boards.begin == boards.end) return;
        convolve_mixed(c, boards, member_scratch(a, me.index));
    }
}

/* Every member has at least one board. */
static size_t team_size(const Backend *be, const MatmulArgs *a) {
    return MIN(matmul_team_size(be, a), (size_t)a->x.n);
}

static WorkspaceSize needs(Backend *be, const MatmulArgs *a) {
    const size_t members = MIN(team_limit(be), (size_t)a->workspace.max_batch);
    return matmul_workspace(a, prepared_floats(a) + sparse_floats(a), members * member_floats(a));
}

static void prepare(Backend *be, const MatmulArgs *a) {
    if (a->workspace.training) return;
    team_run(team_size_for(be, prepared_floats(a)), transform_filters, a);
    if (sparse_taps(a)) conv_sparse_pack(sparse_taps(a), a->weight, (size_t)a->x.c, (size_t)a->y.c);
}

static void forward_share(Member me, const void *context) {
    const MatmulArgs *a = context;
    if (a->workspace.training) {
        transform_filters(me, a);
        team_barrier(me);
    }
    const Convolution c = {.in = (size_t)a->x.c,
                           .out = (size_t)a->y.c,
                           .x = a->x.data,
                           .filters = matmul_prepared(a),
                           .sparse_taps = sparse_taps(a),
                           .bias = a->bias,
                           .addend = a->epilogue.residual,
                           .y = a->y.data,
                           .activation = a->epilogue.activation};
    convolve_batch(me, &c, a);
}

static void forward(Backend *be, const MatmulArgs *a) {
    team_run(team_size(be, a), forward_share, a);
}

static void backward_share(Member me, const void *context) {
    const MatmulJob *job = context;
    const MatmulArgs *a = job->args;
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    winograd_gradient(me, job, member_scratch(a, 0), member_floats(a));
    if (!job->dx.data) return;
    transform_flipped_kernels(me, a);
    team_barrier(me);
    const Convolution c = {.in = out,
                           .out = in,
                           .x = job->dy,
                           .filters = matmul_prepared(a),
                           .addend = job->dx.accumulate ? job->dx.data : NULL,
                           .y = job->dx.data};
    convolve_batch(me, &c, a);
}

static void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias) {
    epilogue_backward(be, a->epilogue, a->y, dy);
    team_run(team_size(be, a), backward_share, &(MatmulJob){a, dy, dx, dweight, dbias});
}

const MatmulKernels conv_winograd = {needs, prepare, forward, backward};
