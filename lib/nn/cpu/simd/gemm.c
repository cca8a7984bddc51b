#include "nn/cpu/simd/gemm.h"

#include <stdbool.h>

#include "base/macros.h"

/* One register tile of a Gemm. */
typedef struct {
    const float *left, *right, *bias, *addend;
    float *out;
    size_t out_row;
    uintptr_t ahead;
    size_t ahead_step;
} Tile;

typedef Vec TileSums[TILE_ROWS][TILE_VECTORS];

VEC_INLINE void add_rows(TileSums sums, const float *from, size_t stride, int rows, int vectors) {
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int j = 0; j < vectors; j++) sums[i][j] += vec_load(from + j * LANES);
        from += stride;
    }
}

typedef struct {
    size_t left_row, left_step, right_step;
} Strides;

/* vec_fma, pinned to the form that updates in place. Left to choose, gcc moves the sums from
 * register to register in an unrolled loop, and even spills them. */
VEC_INLINE Vec add_product(Vec sum, Vec a, Vec b) {
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

/* The sums gain one column of the left operand times one row of the right. */
VEC_INLINE void add_step(TileSums sums, const float *left, size_t left_row, const float *right,
                         int rows, int vectors) {
    Vec operands[TILE_VECTORS];
    UNROLL for (int j = 0; j < vectors; j++) operands[j] = vec_load(right + j * LANES);
    UNROLL for (int i = 0; i < rows; i++) {
        const Vec factor = vec_splat(left[i * left_row]);
        UNROLL for (int j = 0; j < vectors; j++) {
            sums[i][j] = add_product(sums[i][j], factor, operands[j]);
        }
    }
}

VEC_INLINE void multiply_tile(const Tile *tile, size_t depth, Strides by, int rows, int vectors,
                              bool unrolled) {
    TileSums sums;
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int j = 0; j < vectors; j++) sums[i][j] = vec_zero();
    }
    const float *left = tile->left, *right = tile->right;
    const size_t ahead_step = tile->ahead_step;
    uintptr_t ahead = tile->ahead;
    for (; unrolled && depth >= 4; depth -= 4) {
        UNROLL for (int k = 0; k < 4; k++, left += by.left_step, right += by.right_step) {
            add_step(sums, left, by.left_row, right, rows, vectors);
            if (k % 2) continue;
            __builtin_prefetch((const void *)ahead, 0, 2);
            ahead += 2 * ahead_step;
        }
    }
    for (; depth > 0; depth--, left += by.left_step, right += by.right_step) {
        add_step(sums, left, by.left_row, right, rows, vectors);
        __builtin_prefetch((const void *)ahead, 0, 2);
        ahead += ahead_step;
    }

    if (tile->bias) add_rows(sums, tile->bias, 0, rows, vectors);
    if (tile->addend) add_rows(sums, tile->addend, tile->out_row, rows, vectors);
    float *out = tile->out;
    const size_t out_row = tile->out_row;
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int j = 0; j < vectors; j++) vec_store(out + j * LANES, sums[i][j]);
        out += out_row;
    }
}

typedef void TileKernel(const Gemm *p, const Tile *tile);

#define DEFINE_KERNEL(rows, vectors)                                       \
    static void tile_##rows##x##vectors(const Gemm *p, const Tile *tile) { \
        const Strides by = {p->left.row, p->left.step, p->right.step};     \
        multiply_tile(tile, p->depth, by, rows, vectors, false);           \
    }
#define NAME_KERNEL(rows, vectors) [(vectors)-1][(rows)-1] = tile_##rows##x##vectors,
#define EACH_HEIGHT(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v)
#ifdef __AVX512F__
#define EACH_SHAPE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3) EACH_HEIGHT(X, 4)
#else
#define EACH_SHAPE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2)
#endif

EACH_SHAPE(DEFINE_KERNEL)
static TileKernel *const tile_kernels[TILE_VECTORS][TILE_ROWS] = {EACH_SHAPE(NAME_KERNEL)};

/* Whole tiles do nearly all the work, so their common layouts get unrolled kernels with constant
 * strides. With AVX2 the plain loop is bound by its instruction count, not by its arithmetic. */

static void tile_by_rows(const Gemm *p, const Tile *tile) {
    const Strides by = {p->left.row, 1, PANEL};
    multiply_tile(tile, p->depth, by, TILE_ROWS, TILE_VECTORS, true);
}

static void tile_by_columns(const Gemm *p, const Tile *tile) {
    const Strides by = {1, p->left.step, PANEL};
    multiply_tile(tile, p->depth, by, TILE_ROWS, TILE_VECTORS, true);
}

static void tile_unpacked(const Gemm *p, const Tile *tile) {
    const Strides by = {1, p->left.step, p->right.step};
    multiply_tile(tile, p->depth, by, TILE_ROWS, TILE_VECTORS, true);
}

static TileKernel *whole_tile_kernel(const Gemm *p) {
    if (p->left.row == 1) return p->right.step == PANEL ? tile_by_columns : tile_unpacked;
    if (p->left.step == 1 && p->right.step == PANEL) return tile_by_rows;
    return tile_kernels[TILE_VECTORS - 1][TILE_ROWS - 1];
}

/* A tile that ends inside a vector goes through a buffer, which keeps masks out of the kernels. */
static void run_ragged_tile(TileKernel *kernel, const Gemm *p, const Tile *tile, size_t rows,
                            size_t columns) {
    _Alignas(CACHE_LINE) float sums[TILE_ROWS][PANEL];
    Tile whole = *tile;
    whole.bias = whole.addend = NULL;
    whole.out = sums[0];
    whole.out_row = PANEL;
    kernel(p, &whole);
    for (size_t j = 0; j < columns; j += LANES) {
        const int lanes = vec_lanes_at(j, columns);
        for (size_t i = 0; i < rows; i++) {
            const size_t at = i * tile->out_row + j;
            Vec sum = vec_load(&sums[i][j]);
            if (tile->bias) sum += vec_load_part(tile->bias + j, lanes);
            if (tile->addend) sum += vec_load_part(tile->addend + at, lanes);
            vec_store_part(tile->out + at, sum, lanes);
        }
    }
}

static void run_edge_tile(const Gemm *p, const Tile *tile, size_t rows, size_t columns) {
    TileKernel *kernel = tile_kernels[(columns - 1) / LANES][rows - 1];
    if (columns % LANES) {
        run_ragged_tile(kernel, p, tile, rows, columns);
    } else {
        kernel(p, tile);
    }
}

/* A deep matmul's results lie too far apart for the queue, and its tiles last long enough to hide
 * the wait for their own. */
enum { FETCH_RESULTS_DEPTH = 400 };

static void fetch_results(const Tile *tile) {
    const float *first = tile->addend ? tile->addend : tile->out;
    for (size_t i = 0; i < TILE_ROWS; i++) {
        for (size_t j = 0; j < PANEL; j += CACHE_LINE / sizeof(float))
            __builtin_prefetch(first + i * tile->out_row + j, 0, 2);
    }
}

void gemm_run(const Gemm *p) {
    TileKernel *const whole_tile = whole_tile_kernel(p);
    Tile tile = {.left = p->left.data, .out_row = p->out_row};
    for (size_t i = 0; i < p->rows; i += TILE_ROWS, tile.left += p->left.tile) {
        tile.right = p->right.data;
        for (size_t j = 0; j < p->columns; j += PANEL, tile.right += p->right.panel) {
            const size_t at = i * p->out_row + j;
            const uintptr_t ahead = p->prefetch ? prefetch_take(p->prefetch, p->depth) : 0;
            tile.ahead = ahead ? ahead : (uintptr_t)tile.left;
            tile.ahead_step = ahead ? p->prefetch->step_bytes : 0;
            tile.out = p->out + at;
            if (p->bias) tile.bias = p->bias + j;
            if (p->addend) tile.addend = p->addend + at;
            if (i + TILE_ROWS <= p->rows && j + PANEL <= p->columns) {
                if (p->depth >= FETCH_RESULTS_DEPTH) fetch_results(&tile);
                whole_tile(p, &tile);
            } else {
                run_edge_tile(p, &tile, MIN(p->rows - i, TILE_ROWS), MIN(p->columns - j, PANEL));
            }
        }
    }
}
