/* warp_matmul.cuh: a warp's product of matrices in shared memory, 16 rows at a time. bf16 goes
 * through the tensor cores, and fp32 through plain multiply-adds that leave their sums in the same
 * lanes. */
#pragma once
#include "nn/cuda/kernels/access.cuh"
#include "nn/cuda/kernels/tensor_core.cuh"

constexpr int TILE = 16;

DEVICE unsigned thread_index() { return threadIdx.y * blockDim.x + threadIdx.x; }
DEVICE int lane_index() { return int(thread_index() % WARP_SIZE); }
DEVICE int warp_index() { return int(thread_index() / WARP_SIZE); }

/* 16 rows of TILES * 16 columns, spread over a warp as mma leaves them: a row lies in four
 * neighbouring lanes. */
template <int TILES> struct Band {
    static constexpr int COUNT = 8 * TILES;
    float sums[2 * TILES][4];

    DEVICE float &operator[](int i) { return sums[i / 4][i % 4]; }
    DEVICE float operator[](int i) const { return sums[i / 4][i % 4]; }
    /* A lane holds parts of two rows, and this says which of them. */
    static DEVICE int half(int i) { return i / 2 % 2; }
    static DEVICE int row(int i) { return lane_index() / 4 + 8 * half(i); }
    static DEVICE int column(int i) { return i / 4 * 8 + lane_index() % 4 * 2 + i % 2; }
};

/* Rounds to bf16. place(row, column) gives an element's address, with the next column's after it.
 */
template <int TILES, typename Place> DEVICE void store_band(const Band<TILES> &band, Place place) {
#pragma unroll
    for (int i = 0; i < Band<TILES>::COUNT; i += 2) {
        const float pair[2] = {band[i], band[i + 1]};
        *reinterpret_cast<unsigned *>(place(band.row(i), band.column(i))) = pack_word(Bf16(), pair);
    }
}

/* A matrix [rows, depth], stored so or TRANSPOSED. Every stored row starts on 16 bytes. They come
 * in groups of 8, which start PITCH rows apart. */
template <typename T, bool TRANSPOSED, int PITCH = 8> struct Operand {
    const T *data;
    int stride;

    DEVICE const T *at(int row, int k) const {
        const int stored = TRANSPOSED ? k : row;
        return data + (stored + stored / 8 * (PITCH - 8)) * stride + (TRANSPOSED ? row : k);
    }
    DEVICE Operand from_row(int row) const { return {at(row, 0), stride}; }
};

/* The tile at (row, k) as its quarters: top left, bottom left, top right, bottom right. */
template <bool TRANSPOSED, int PITCH>
DEVICE void load_tile(unsigned (&words)[4], Operand<Bf16, TRANSPOSED, PITCH> matrix, int row,
                      int k) {
    const int lane = lane_index();
    load_matrices<TRANSPOSED>(words, matrix.at(row + lane / 8 % 2 * 8, k + lane / 16 * 8) +
                                         lane % 8 * matrix.stride);
}

/* One tile of the band += a b^T. */
template <int TILES>
DEVICE void multiply_tiles(Band<TILES> &band, int tile, const unsigned (&a)[4],
                           const unsigned (&b)[4]) {
    multiply_matrices(band.sums[2 * tile], a, b[0], b[2]);
    multiply_matrices(band.sums[2 * tile + 1], a, b[1], b[3]);
}

/* band += left[16, depth] right[TILES * 16, depth]^T, where depth is a multiple of 16. */
template <int TILES, bool LEFT, bool RIGHT>
DEVICE void add_product(Band<TILES> &band, Operand<Bf16, LEFT> left, Operand<Bf16, RIGHT> right,
                        int depth) {
    for (int k = 0; k < depth; k += TILE) {
        unsigned a[4], b[4];
        load_tile(a, left, 0, k);
#pragma unroll
        for (int tile = 0; tile < TILES; tile++) {
            load_tile(b, right, tile * TILE, k);
            multiply_tiles(band, tile, a, b);
        }
    }
}

/* The same for 32 rows, which share each load from `right`, and for only the first `tiles`. */
template <int TILES, typename Left, typename Right>
DEVICE void add_products(Band<TILES> (&bands)[2], Left left, Right right, int depth,
                         int tiles = TILES) {
#pragma unroll 2
    for (int k = 0; k < depth; k += TILE) {
        unsigned upper[4], lower[4], b[4];
        load_tile(upper, left, 0, k);
        load_tile(lower, left, TILE, k);
#pragma unroll
        for (int tile = 0; tile < TILES; tile++) {
            if (tile >= tiles) continue;
            load_tile(b, right, tile * TILE, k);
            multiply_tiles(bands[0], tile, upper, b);
            multiply_tiles(bands[1], tile, lower, b);
        }
    }
}

template <int TILES, bool LEFT, bool RIGHT>
DEVICE void add_product(Band<TILES> &band, Operand<float, LEFT> left, Operand<float, RIGHT> right,
                        int depth) {
#pragma unroll 2
    for (int k = 0; k < depth; k++) {
#pragma unroll
        for (int i = 0; i < band.COUNT; i++)
            band[i] += *left.at(band.row(i), k) * *right.at(band.column(i), k);
    }
}
