/* For each frequency, [out, in] is the sum over all tiles of dy^T x. Each member sums its own
 * boards, and only the total is transformed back. */
#include "nn/cpu/simd/winograd_gradient.h"

#include <string.h>

#include "base/macros.h"
#include "nn/cpu/simd/gemm.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/simd/winograd_layout.h"

/* One member's memory, in this order. */
typedef struct {
    Spectrum sums, x, dy;
    float *dbias;
    size_t block; /* Boards. */
} GradientSpace;

static GradientSpace lay_out(size_t in, size_t out) {
    const size_t block = gradient_block_boards(in, out);
    return (GradientSpace){.sums = spectrum_layout(out, in),
                           .x = spectrum_layout(block * BOARD_TILES, in),
                           .dy = spectrum_layout(block * BOARD_TILES, out),
                           .block = block};
}

size_t winograd_gradient_floats(size_t in, size_t out) {
    const GradientSpace s = lay_out(in, out);
    return FREQUENCIES * (s.sums.frequency + s.x.frequency + s.dy.frequency) + odd_lines(out);
}

static void sum_frequencies(const MatmulArgs *a, const GradientSpace *s, size_t tiles,
                            bool accumulate, Prefetch *boards_ahead) {
    const size_t out = (size_t)a->y.c, columns = vec_padded((size_t)a->x.c);
    const size_t steps = gemm_steps(out, columns, tiles);
    prefetch_spread(boards_ahead, FREQUENCIES * steps);
    for (size_t f = 0; f < FREQUENCIES; f++) {
        float *sums = s->sums.data + f * s->sums.frequency;
        const float *x = s->x.data + f * s->x.frequency, *dy = s->dy.data + f * s->dy.frequency;
        Prefetch next = {0};
        if (!boards_ahead->count && f + 1 < FREQUENCIES) {
            prefetch_add(&next, sums + s->sums.frequency, s->sums.frequency);
            prefetch_add(&next, x + s->x.frequency, tiles * s->x.row);
            prefetch_add(&next, dy + s->dy.frequency, tiles * s->dy.row);
            prefetch_spread(&next, steps);
        }
        gemm_run(&(Gemm){.rows = out,
                         .columns = columns,
                         .depth = tiles,
                         .left = left_transposed(dy, s->dy.row),
                         .right = right_rows(x, s->x.row),
                         .out = sums,
                         .out_row = s->sums.row,
                         .addend = accumulate ? sums : NULL,
                         .prefetch = next.count ? &next : boards_ahead});
    }
}

static void sum_gradients(const MatmulJob *job, const GradientSpace *s, Range boards) {
    const MatmulArgs *a = job->args;
    const size_t in = (size_t)a->x.c, out = (size_t)a->y.c;
    const size_t x_count = BOARD_SQUARES * in, y_count = BOARD_SQUARES * out;
    const float *x = a->x.data;
    memset(s->dbias, 0, out * sizeof(float));
    for (size_t first = boards.begin; first < boards.end; first += s->block) {
        const size_t count = MIN(s->block, boards.end - first), next = first + count;
        for (size_t i = 0; i < count; i++) {
            const float *dy = job->dy + (first + i) * y_count;
            winograd_input(spectrum_from_row(s->x, i * BOARD_TILES), x + (first + i) * x_count, in);
            winograd_output_gradient(spectrum_from_row(s->dy, i * BOARD_TILES), dy, out);
            if (job->dbias) add_column_sums(s->dbias, dy, BOARD_SQUARES, out, out);
        }
        Prefetch ahead = {0};
        if (filters_stay_cached(out, in)) {
            const size_t coming = MIN(s->block, boards.end - next);
            prefetch_add(&ahead, x + next * x_count, coming * x_count);
            prefetch_add(&ahead, job->dy + next * y_count, coming * y_count);
        }
        sum_frequencies(a, s, count * BOARD_TILES, first > boards.begin, &ahead);
    }
}

/* Adds up the team's sums, in order, and takes them back to taps. */
static void collect_gradients(Member me, const MatmulJob *job, Spectrum sums,
                              size_t member_stride) {
    const MatmulArgs *a = job->args;
    const size_t in = (size_t)a->x.c;
    const Range mine = team_share(me, (size_t)a->y.c, 1);
    for (size_t o = mine.begin; o < mine.end; o++) {
        for (size_t i = 0; i < in; i += LANES) {
            Vec spectrum[FREQUENCIES], taps[TAPS];
            for (size_t f = 0; f < FREQUENCIES; f++) {
                const float *from = sums.data + f * sums.frequency + o * sums.row + i;
                spectrum[f] = vec_load(from);
                for (size_t m = 1; m < me.size; m++)
                    spectrum[f] += vec_load(from + m * member_stride);
            }
            winograd_filter_gradients(taps, spectrum);
            for (size_t tap = 0; tap < TAPS; tap++) {
                stream_put(job->dweight + (o * TAPS + tap) * in + i, taps[tap], vec_lanes_at(i, in),
                           true);
            }
        }
    }
}

void winograd_gradient(Member me, const MatmulJob *job, float *scratch, size_t member_stride) {
    if (!job->dweight && !job->dbias) return;
    const MatmulArgs *a = job->args;
    GradientSpace s = lay_out((size_t)a->x.c, (size_t)a->y.c);
    s.sums.data = scratch + me.index * member_stride;
    s.x.data = s.sums.data + FREQUENCIES * s.sums.frequency;
    s.dy.data = s.x.data + FREQUENCIES * s.x.frequency;
    s.dbias = s.dy.data + FREQUENCIES * s.dy.frequency;
    sum_gradients(job, &s, team_share(me, (size_t)a->x.n, 1));
    team_barrier(me);
    const Spectrum first_members = {scratch, s.sums.frequency, s.sums.row};
    if (job->dweight) collect_gradients(me, job, first_members, member_stride);
    if (job->dbias) team_add_to(me, job->dbias, s.dbias, (size_t)a->y.c);
}
