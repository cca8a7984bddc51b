/* warp_matmul.cuh: a warp's product of matrices in shared memory, 16 rows at a time. bf16 goes
 * through the tensor cores, and fp32 through plain multiply-adds that leave their sums in the same
 * lanes. */
#pragma once
#include "nn/cuda/kernels/access.cuh"
#include "nn/cuda/kernels/tensor_core.cuh"

constexpr int TILE = 16;

DEVICE int lane_index() { return int(threadIdx.x % WARP_SIZE); }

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

/* A matrix [rows, depth], stored so or TRANSPOSED. Every stored row starts on 16 bytes. */
template <typename T, bool TRANSPOSED> struct Operand {
    const T *data;
    int stride;

    DEVICE const T *at(int row, int k) const {
        return data + (TRANSPOSED ? k * stride + row : row * stride + k);
    }
    DEVICE Operand from_row(int row) const { return {at(row, 0), stride}; }
};

/* The tile at (row, k) as its quarters: top left, bottom left, top right, bottom right. */
template <bool TRANSPOSED>
DEVICE void load_tile(unsigned (&words)[4], Operand<Bf16, TRANSPOSED> matrix, int row, int k) {
    const int lane = lane_index();
    load_matrices<TRANSPOSED>(words, matrix.at(row + lane / 8 % 2 * 8, k + lane / 16 * 8) +
                                         lane % 8 * matrix.stride);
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
            multiply_matrices(band.sums[2 * tile], a, b[0], b[2]);
            multiply_matrices(band.sums[2 * tile + 1], a, b[1], b[3]);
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
