#include "nn/cpu/simd/matmul.h"

#include "base/macros.h"
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/simd/transpose.h"

enum {
    /* The block of the right operand that stays in the second-level cache while rows pass by. */
    BLOCK_FLOATS = 6 * 1024 * LANES,
    BLOCK_MAX_DEPTH = 512,
    STRIP_ROWS = 4 * TILE_ROWS,
};

void matmul_pack(Member me, float *packed, const float *from, size_t stride, size_t depth,
                 size_t columns) {
    const Range mine = team_share(me, depth, 1);
    for (size_t k = mine.begin; k < mine.end; k++) {
        for (size_t j = 0; j < columns; j += LANES) {
            fetch_row_ahead(from + k * stride + j, stride, 2);
            vec_store(packed + packed_offset(depth, k, j),
                      vec_load_part(from + k * stride + j, vec_lanes_at(j, columns)));
        }
    }
}

void matmul_pack_transposed(Member me, float *packed, const float *from, size_t stride,
                            size_t depth, size_t columns) {
    const Range mine = team_share(me, columns, LANES);
    for (size_t j = mine.begin; j < mine.end; j += LANES) {
        for (size_t k = 0; k < depth; k += LANES) {
            const int width = vec_lanes_at(k, depth);
            Vec block[LANES];
            load_transposed(block, from + j * stride + k, stride, vec_lanes_at(j, columns), width);
            float *to = packed + packed_offset(depth, k, j);
            UNROLL for (int i = 0; i < LANES; i++) {
                if (i < width) vec_store(to + i * PANEL, block[i]);
            }
        }
    }
}

/* The size of the fewest equal parts of `count` that are at most `most`, in multiples of `grain`.
 */
static size_t even_part(size_t count, size_t most, size_t grain) {
    const size_t parts = (count + most - 1) / most, part = (count + parts - 1) / parts;
    return (part + grain - 1) / grain * grain;
}

/* Only whole rows are one span of memory; the processor's own prefetcher sees to the others. */
static Prefetch strip_ahead(const BlockedMatmul *m, const Gemm *p, size_t row, size_t rows) {
    Prefetch ahead = {0};
    if (p->depth == m->depth) prefetch_add(&ahead, m->x + row * m->depth, rows * m->depth);
    if (p->columns == m->columns) {
        const size_t at = row * m->columns, count = rows * m->columns;
        prefetch_add(&ahead, m->y + at, count);
        if (m->addend != m->y) prefetch_add(&ahead, optional_at(m->addend, at), count);
    }
    prefetch_spread(&ahead, gemm_steps(p->rows, p->columns, p->depth));
    return ahead;
}

static void multiply_block(const BlockedMatmul *m, Range rows, Range columns, Range depth) {
    const bool first = depth.begin == 0, last = depth.end == m->depth;
    const float *right = m->packed + packed_offset(m->depth, depth.begin, columns.begin);
    for (size_t i = rows.begin; i < rows.end; i += STRIP_ROWS) {
        const size_t at = i * m->columns + columns.begin;
        Gemm p = {.rows = MIN(rows.end - i, STRIP_ROWS),
                  .columns = columns.end - columns.begin,
                  .depth = depth.end - depth.begin,
                  .left = left_rows(m->x + i * m->depth + depth.begin, m->depth),
                  .right = right_packed(right, m->depth),
                  .out = m->y + at,
                  .out_row = m->columns,
                  .bias = first ? optional_at(m->bias, columns.begin) : NULL,
                  .addend = first ? optional_at(m->addend, at) : m->y + at};
        const size_t next = i + p.rows;
        Prefetch ahead = strip_ahead(m, &p, next, MIN(rows.end - next, STRIP_ROWS));
        p.prefetch = &ahead;
        gemm_run(&p);
        if (!last || m->activation == ACT_NONE) continue;
        for (size_t row = 0; row < p.rows; row++) {
            float *y = p.out + row * p.out_row;
            activate(m->activation, y, y, p.columns);
        }
    }
}

void matmul_blocked(Member me, const BlockedMatmul *m) {
    Range rows = {0, m->rows}, columns = {0, m->columns};
    /* Sharing the longer side leaves each member the least to read. */
    if (m->rows >= m->columns)
        rows = team_share(me, m->rows, TILE_ROWS);
    else
        columns = team_share(me, m->columns, PANEL);
    if (columns.begin == columns.end) return;

    const size_t depth = even_part(m->depth, BLOCK_MAX_DEPTH, 1);
    const size_t most_columns = BLOCK_FLOATS / depth / PANEL * PANEL;
    const size_t width = even_part(columns.end - columns.begin, most_columns, PANEL);
    for (size_t j = columns.begin; j < columns.end; j += width) {
        for (size_t k = 0; k < m->depth; k += depth) {
            multiply_block(m, rows, (Range){j, MIN(j + width, columns.end)},
                           (Range){k, MIN(k + depth, m->depth)});
        }
    }
}
