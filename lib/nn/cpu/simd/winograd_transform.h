/* winograd_transform.h: the transforms of Winograd's F(4x4, 3x3) on 8x8 boards.
 *
 * A board is four 4x4 tiles. With g a 3x3 filter and d a tile with its border, the tile's output is
 * A^T [(G g G^T) * (B^T d B)] A, so that a convolution becomes 36 matmuls, one for each
 * frequency. */
#pragma once
#include <stdbool.h>

#include "nn/cpu/simd/vec.h"

enum { BOARD_SIDE = 8, BOARD_SQUARES = 64, BOARD_TILES = 4, FREQUENCIES = 36, TAPS = 9 };

/* Channel c of row r at frequency f is data[f * frequency + r * row + c]. Rows are tiles, or for
 * filters a channel of the other side. They are padded with zeros to whole vectors. */
typedef struct {
    float *data;
    size_t frequency, row;
} Spectrum;

static inline Spectrum spectrum_from_row(Spectrum s, size_t row) {
    s.data += row * s.row;
    return s;
}

/* What is done to a board's outputs, in this order. The pointers are optional. */
typedef struct {
    const float *bias;   /* [channels] */
    const float *addend; /* [64, channels]; may be the board itself. */
    bool relu;
} BoardFinish;

/* All of that but the bias, for the vector at offset `at` of a board. */
VEC_INLINE void finish_square(float *board, size_t at, Vec y, int lanes, BoardFinish finish) {
    if (finish.addend) y += vec_load_part(finish.addend + at, lanes);
    vec_store_part(board + at, finish.relu ? vec_relu(y) : y, lanes);
}

/* Between one board of [64, channels] and four rows of a spectrum: B^T d B, A dy A^T, A^T m A. */
void winograd_input(Spectrum to, const float *board, size_t channels) PER_ISA(winograd_input);
void winograd_output_gradient(Spectrum to, const float *board, size_t channels)
    PER_ISA(winograd_output_gradient);
void winograd_output(float *board, Spectrum from, size_t channels, BoardFinish finish)
    PER_ISA(winograd_output);

/* G g G^T for LANES filters side by side. Frequency f goes to to[f * stride]. */
void winograd_filters(float *to, size_t stride, const Vec taps[TAPS]) PER_ISA(winograd_filters);
/* Its transpose, which takes the filters' gradients back. */
void winograd_filter_gradients(Vec taps[TAPS], const Vec spectrum[FREQUENCIES])
    PER_ISA(winograd_filter_gradients);
