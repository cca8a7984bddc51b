/* Each nonzero input adds its nine taps to the squares around it, a panel of outputs at a time. */
#include "nn/cpu/simd/conv_sparse.h"

#include <string.h>

#include "base/macros.h"
#include "nn/cpu/simd/gemm.h"

enum { HALF_BOARD = 32, BORDERED_SIDE = BOARD_SIDE + 2 };
/* By a count of operations, Winograd draws level at about six nonzero squares a plane. */
enum { MARKS_A_PLANE = 4, MAX_MARKS = 1024 };

typedef struct {
    uint32_t channel, square;
    float value;
} Mark;

/* A plane that is the same on every square has one mark, and any other has one for each nonzero. */
typedef struct {
    size_t square_count, plane_count;
    Mark squares[MAX_MARKS], planes[MAX_MARKS];
} MarkLists;

typedef Vec Panel[TILE_VECTORS];

size_t conv_sparse_floats(size_t in, size_t out) { return packed_floats(in * TAPS, out); }

void conv_sparse_pack(float *taps, const float *weight, size_t in, size_t out) {
    memset(taps, 0, conv_sparse_floats(in, out) * sizeof(float));
    for (size_t o = 0; o < out; o++)
        for (size_t tap = 0; tap < TAPS; tap++)
            for (size_t i = 0; i < in; i++)
                taps[packed_offset(in * TAPS, i * TAPS + tap, o)] = *weight++;
}

/* A vector of planes as bitboards, in two halves. */
typedef struct {
    VecInt nonzero[2], varies;
} PlaneBits;

static PlaneBits scan_planes(const float *x, size_t channels, int lanes) {
    const Vec first = vec_load_part(x, lanes);
    PlaneBits bits = {0};
    UNROLL for (int half = 0; half < 2; half++) {
        for (uint32_t bit = 1; bit; bit <<= 1, x += channels) {
            const Vec value = vec_load_part(x, lanes);
            bits.nonzero[half] |= (value != vec_zero()) & (int32_t)bit;
            bits.varies |= value != first;
        }
    }
    return bits;
}

static bool find_marks(MarkLists *marks, const float *x, size_t channels) {
    const size_t limit = MIN(MARKS_A_PLANE * channels, (size_t)MAX_MARKS);
    size_t squares = 0, planes = 0;
    for (uint32_t first = 0; first < channels; first += LANES) {
        const int lanes = vec_lanes_at(first, channels);
        const PlaneBits bits = scan_planes(x + first, channels, lanes);
        for (int lane = 0; lane < lanes; lane++) {
            const uint32_t c = first + (uint32_t)lane;
            uint64_t left = (uint32_t)bits.nonzero[0][lane] |
                            (uint64_t)(uint32_t)bits.nonzero[1][lane] << HALF_BOARD;
            const size_t count = bits.varies[lane] ? (size_t)__builtin_popcountll(left) : left != 0;
            if (squares + planes + count > limit) return false;
            if (left && !bits.varies[lane]) {
                marks->planes[planes++] = (Mark){c, 0, x[c]};
                continue;
            }
            for (; left; left &= left - 1) {
                const uint32_t square = (uint32_t)__builtin_ctzll(left);
                marks->squares[squares++] = (Mark){c, square, x[square * channels + c]};
            }
        }
    }
    marks->square_count = squares;
    marks->plane_count = planes;
    return true;
}

/* The mark's taps go to a 3x3 block of panels, whose rows are `row` apart. */
VEC_INLINE void add_mark(Panel *block, size_t row, const float *taps, Mark mark) {
    taps += (size_t)mark.channel * TAPS * PANEL;
    UNROLL for (size_t tap = 0; tap < TAPS; tap++) {
        Vec *sums = block[(2 - tap / 3) * row + 2 - tap % 3];
        UNROLL for (size_t j = 0; j < TILE_VECTORS; j++, taps += LANES) {
            sums[j] = vec_scale_add(mark.value, vec_load(taps), sums[j]);
        }
    }
}

/* What every square of a line gives to the squares before, at and after it. */
VEC_INLINE Vec sum_neighbours(Vec before, Vec at, Vec after, size_t place) {
    return at + (place + 1 < BOARD_SIDE ? before : vec_zero()) + (place ? after : vec_zero());
}

/* Starts the sums from the planes that are the same everywhere. */
static void spread_planes(Panel *sums, const MarkLists *marks, const float *taps) {
    Panel block[TAPS] = {0};
    for (size_t i = 0; i < marks->plane_count; i++) add_mark(block, 3, taps, marks->planes[i]);
    for (size_t rank = 0; rank < BOARD_SIDE; rank++) {
        for (size_t j = 0; j < TILE_VECTORS; j++) {
            Vec line[3];
            UNROLL for (size_t k = 0; k < 3; k++) {
                line[k] = sum_neighbours(block[k][j], block[3 + k][j], block[6 + k][j], rank);
            }
            UNROLL for (size_t file = 0; file < BOARD_SIDE; file++) {
                sums[(rank + 1) * BORDERED_SIDE + file + 1][j] =
                    sum_neighbours(line[0], line[1], line[2], file);
            }
        }
    }
}

static size_t bordered(size_t square) {
    return square / BOARD_SIDE * BORDERED_SIDE + square % BOARD_SIDE;
}

static void finish_panel(float *y, Panel *sums, size_t first, size_t out, BoardFinish finish) {
    for (size_t j = 0, c = first; j < TILE_VECTORS && c < out; j++, c += LANES) {
        const int lanes = vec_lanes_at(c, out);
        const Vec bias = finish.bias ? vec_load_part(finish.bias + c, lanes) : vec_zero();
        for (size_t square = 0; square < BOARD_SQUARES; square++) {
            const Vec sum = sums[bordered(square) + BORDERED_SIDE + 1][j];
            finish_square(y, square * out + c, sum + bias, lanes, finish);
        }
    }
}

bool conv_sparse_board(float *y, const float *x, SparseFilters filters, BoardFinish finish) {
    MarkLists marks;
    if (!find_marks(&marks, x, filters.in)) return false;
    Panel sums[BORDERED_SIDE * BORDERED_SIDE] = {0}; /* The border's are thrown away. */
    for (size_t first = 0; first < filters.out; first += PANEL) {
        const float *taps = filters.taps + packed_offset(filters.in * TAPS, 0, first);
        spread_planes(sums, &marks, taps);
        for (size_t i = 0; i < marks.square_count; i++) {
            const Mark mark = marks.squares[i];
            add_mark(sums + bordered(mark.square), BORDERED_SIDE, taps, mark);
        }
        finish_panel(y, sums, first, filters.out, finish);
    }
    return true;
}
