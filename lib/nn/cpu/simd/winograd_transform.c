#include "nn/cpu/simd/winograd_transform.h"

/* The interpolation points are 0, +-NEAR, +-FAR and infinity. With fused multiply-adds they cost
 * what the textbook's +-1 and +-2 do, and being balanced around 1 they round less. */
static const float NEAR = 0.70710678f, FAR = 1.41421356f;
static const float NEAR_WEIGHT = -1.0f / 1.5f, FAR_WEIGHT = 1.0f / 6; /* Of G's rows. */

/* A line of a board is two tiles of 4 squares, or of 6 frequencies. */
enum { TILE_SIDE = 4, SPECTRUM_SIDE = 6, LINE_FREQUENCIES = 2 * SPECTRUM_SIDE };

/* out[0], out[1] = even +- point * odd */
VEC_INLINE void at_both_signs(Vec out[2], float point, Vec even, Vec odd) {
    out[0] = vec_scale_add(point, odd, even);
    out[1] = vec_scale_add(-point, odd, even);
}

/* B^T d */
VEC_INLINE void spread_input(Vec out[SPECTRUM_SIDE], const Vec d[SPECTRUM_SIDE]) {
    out[0] = vec_scale_add(-2.5f, d[2], d[4]) + d[0];
    at_both_signs(out + 1, NEAR, vec_scale_add(-2, d[2], d[4]), vec_scale_add(-2, d[1], d[3]));
    at_both_signs(out + 3, FAR, vec_scale_add(-0.5f, d[2], d[4]), vec_scale_add(-0.5f, d[1], d[3]));
    out[5] = vec_scale_add(-2.5f, d[3], d[1]) + d[5];
}

/* A y */
VEC_INLINE void spread_gradient(Vec out[SPECTRUM_SIDE], const Vec y[TILE_SIDE]) {
    out[0] = y[0];
    at_both_signs(out + 1, NEAR, vec_scale_add(0.5f, y[2], y[0]), vec_scale_add(0.5f, y[3], y[1]));
    at_both_signs(out + 3, FAR, vec_scale_add(2, y[2], y[0]), vec_scale_add(2, y[3], y[1]));
    out[5] = y[3];
}

/* A^T m */
VEC_INLINE void gather_output(Vec y[TILE_SIDE], const Vec m[SPECTRUM_SIDE]) {
    const Vec near_sum = m[1] + m[2], near_difference = m[1] - m[2];
    const Vec far_sum = m[3] + m[4], far_difference = m[3] - m[4];
    y[0] = m[0] + near_sum + far_sum;
    y[1] = vec_scale_add(NEAR, near_difference, vec_splat(FAR) * far_difference);
    y[2] = vec_scale_add(0.5f, near_sum, far_sum + far_sum);
    y[3] =
        vec_scale_add(0.5f * NEAR, near_difference, vec_scale_add(2 * FAR, far_difference, m[5]));
}

/* `line` has the board's zero border at both ends. */
VEC_INLINE void spread_line(Vec out[LINE_FREQUENCIES], const Vec line[BOARD_SIDE + 2],
                            bool gradient) {
    UNROLL for (int tile = 0; tile < 2; tile++) {
        if (gradient)
            spread_gradient(out + tile * SPECTRUM_SIDE, line + 1 + tile * TILE_SIDE);
        else
            spread_input(out + tile * SPECTRUM_SIDE, line + tile * TILE_SIDE);
    }
}

VEC_INLINE void gather_line(Vec line[BOARD_SIDE], const Vec m[LINE_FREQUENCIES]) {
    gather_output(line, m);
    gather_output(line + TILE_SIDE, m + SPECTRUM_SIDE);
}

/* Where entry i of a line lies: down the board, and across it. */
VEC_INLINE size_t offset_down(Spectrum s, size_t i) {
    return i % SPECTRUM_SIDE * SPECTRUM_SIDE * s.frequency + i / SPECTRUM_SIDE * 2 * s.row;
}

VEC_INLINE size_t offset_across(Spectrum s, size_t i) {
    return i % SPECTRUM_SIDE * s.frequency + i / SPECTRUM_SIDE * s.row;
}

/* Whole lines are transformed, across and then down, so tiles share the work on their overlap. */
VEC_INLINE void spread_board(Spectrum to, const float *board, size_t channels, bool gradient) {
    for (size_t c = 0; c < channels; c += LANES) {
        const int lanes = vec_lanes_at(c, channels);
        Vec half[BOARD_SIDE][LINE_FREQUENCIES], line[BOARD_SIDE + 2];
        line[0] = line[BOARD_SIDE + 1] = vec_zero();
        for (size_t rank = 0; rank < BOARD_SIDE; rank++) {
            const float *from = board + rank * BOARD_SIDE * channels + c;
            UNROLL for (size_t file = 0; file < BOARD_SIDE; file++) {
                line[file + 1] = vec_load_part(from + file * channels, lanes);
            }
            spread_line(half[rank], line, gradient);
        }
        for (size_t j = 0; j < LINE_FREQUENCIES; j++) {
            Vec out[LINE_FREQUENCIES];
            UNROLL for (size_t rank = 0; rank < BOARD_SIDE; rank++) line[rank + 1] = half[rank][j];
            spread_line(out, line, gradient);
            float *column = to.data + offset_across(to, j) + c;
            UNROLL for (size_t i = 0; i < LINE_FREQUENCIES; i++) {
                vec_store(column + offset_down(to, i), out[i]);
            }
        }
    }
}

void winograd_input(Spectrum to, const float *board, size_t channels) {
    spread_board(to, board, channels, false);
}

void winograd_output_gradient(Spectrum to, const float *board, size_t channels) {
    spread_board(to, board, channels, true);
}

void winograd_output(float *board, Spectrum from, size_t channels, BoardFinish finish) {
    for (size_t c = 0; c < channels; c += LANES) {
        const int lanes = vec_lanes_at(c, channels);
        Vec half[BOARD_SIDE][LINE_FREQUENCIES], line[BOARD_SIDE];
        for (size_t j = 0; j < LINE_FREQUENCIES; j++) {
            Vec m[LINE_FREQUENCIES];
            const float *column = from.data + offset_across(from, j) + c;
            UNROLL for (size_t i = 0; i < LINE_FREQUENCIES; i++) {
                m[i] = vec_load(column + offset_down(from, i));
            }
            gather_line(line, m);
            UNROLL for (size_t rank = 0; rank < BOARD_SIDE; rank++) half[rank][j] = line[rank];
        }
        const Vec bias = finish.bias ? vec_load_part(finish.bias + c, lanes) : vec_zero();
        for (size_t rank = 0; rank < BOARD_SIDE; rank++) {
            gather_line(line, half[rank]);
            UNROLL for (size_t file = 0; file < BOARD_SIDE; file++) {
                const size_t at = (rank * BOARD_SIDE + file) * channels + c;
                finish_square(board, at, line[file] + bias, lanes, finish);
            }
        }
    }
}

/* G g */
VEC_INLINE void spread_filter(Vec out[SPECTRUM_SIDE], Vec g0, Vec g1, Vec g2) {
    out[0] = g0;
    at_both_signs(out + 1, NEAR * NEAR_WEIGHT, vec_splat(NEAR_WEIGHT) * vec_scale_add(0.5f, g2, g0),
                  g1);
    at_both_signs(out + 3, FAR * FAR_WEIGHT, vec_splat(FAR_WEIGHT) * vec_scale_add(2, g2, g0), g1);
    out[5] = g2;
}

/* G^T u, where u's entries are `stride` apart. */
VEC_INLINE void gather_filter(Vec g[3], const Vec *u, size_t stride) {
    const Vec near_sum = vec_splat(NEAR_WEIGHT) * (u[stride] + u[2 * stride]);
    const Vec far_sum = vec_splat(FAR_WEIGHT) * (u[3 * stride] + u[4 * stride]);
    g[0] = u[0] + near_sum + far_sum;
    g[1] = vec_scale_add(NEAR * NEAR_WEIGHT, u[stride] - u[2 * stride],
                         vec_splat(FAR * FAR_WEIGHT) * (u[3 * stride] - u[4 * stride]));
    g[2] = vec_scale_add(0.5f, near_sum, vec_scale_add(2, far_sum, u[5 * stride]));
}

void winograd_filters(float *to, size_t stride, const Vec taps[TAPS]) {
    Vec half[3][SPECTRUM_SIDE];
    UNROLL for (size_t j = 0; j < 3; j++) spread_filter(half[j], taps[j], taps[3 + j], taps[6 + j]);
    UNROLL for (size_t i = 0; i < SPECTRUM_SIDE; i++) {
        Vec out[SPECTRUM_SIDE];
        spread_filter(out, half[0][i], half[1][i], half[2][i]);
        UNROLL for (size_t j = 0; j < SPECTRUM_SIDE; j++, to += stride) vec_store(to, out[j]);
    }
}

void winograd_filter_gradients(Vec taps[TAPS], const Vec spectrum[FREQUENCIES]) {
    Vec half[SPECTRUM_SIDE * 3];
    UNROLL for (size_t j = 0; j < SPECTRUM_SIDE; j++) {
        gather_filter(half + 3 * j, spectrum + j, SPECTRUM_SIDE);
    }
    UNROLL for (size_t i = 0; i < 3; i++) gather_filter(taps + 3 * i, half + i, 3);
}
