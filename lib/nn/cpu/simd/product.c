#include "nn/cpu/simd/product.h"

#include "base/macros.h"

/* One register tile of a Product. */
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

VEC_INLINE void multiply_tile(const Product *p, const Tile *tile, int rows, int vectors) {
    TileSums sums;
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int j = 0; j < vectors; j++) sums[i][j] = vec_zero();
    }
    const float *left = tile->left, *right = tile->right;
    const size_t left_row = p->left.row, left_step = p->left.step, right_step = p->right.step;
    const size_t ahead_step = tile->ahead_step;
    uintptr_t ahead = tile->ahead;
    size_t remaining = p->depth;
    do {
        Vec operands[TILE_VECTORS];
        UNROLL for (int j = 0; j < vectors; j++) operands[j] = vec_load(right + j * LANES);
        UNROLL for (int i = 0; i < rows; i++) {
            const Vec factor = vec_splat(left[i * left_row]);
            UNROLL for (int j = 0; j < vectors; j++) {
                sums[i][j] = vec_fma(factor, operands[j], sums[i][j]);
            }
        }
        __builtin_prefetch((const void *)ahead, 0, 2);
        ahead += ahead_step;
        left += left_step;
        right += right_step;
    } while (--remaining);

    if (tile->bias) add_rows(sums, tile->bias, 0, rows, vectors);
    if (tile->addend) add_rows(sums, tile->addend, tile->out_row, rows, vectors);
    float *out = tile->out;
    const size_t out_row = tile->out_row;
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int j = 0; j < vectors; j++) vec_store(out + j * LANES, sums[i][j]);
        out += out_row;
    }
}

typedef void TileKernel(const Product *p, const Tile *tile);

#define DEFINE_KERNEL(rows, vectors)                                          \
    static void tile_##rows##x##vectors(const Product *p, const Tile *tile) { \
        multiply_tile(p, tile, rows, vectors);                                \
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

/* A tile that ends inside a vector goes through a buffer, which keeps masks out of the kernels. */
static void run_ragged_tile(TileKernel *kernel, const Product *p, const Tile *tile, size_t rows,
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

void product_run(const Product *p) {
    assert(p->depth > 0);
    const float *left = p->left.data;
    for (size_t i = 0; i < p->rows; i += TILE_ROWS, left += p->left.tile) {
        const size_t rows = MIN(p->rows - i, TILE_ROWS);
        const float *right = p->right.data;
        for (size_t j = 0; j < p->columns; j += PANEL, right += p->right.panel) {
            const size_t columns = MIN(p->columns - j, PANEL), at = i * p->out_row + j;
            const uintptr_t ahead = p->prefetch ? prefetch_take(p->prefetch, p->depth) : 0;
            const Tile tile = {
                .left = left,
                .right = right,
                .bias = p->bias ? p->bias + j : NULL,
                .addend = p->addend ? p->addend + at : NULL,
                .out = p->out + at,
                .out_row = p->out_row,
                .ahead = ahead ? ahead : (uintptr_t)left,
                .ahead_step = ahead ? p->prefetch->step_bytes : 0,
            };
            TileKernel *kernel = tile_kernels[(columns - 1) / LANES][rows - 1];
            if (columns % LANES)
                run_ragged_tile(kernel, p, &tile, rows, columns);
            else
                kernel(p, &tile);
        }
    }
}
