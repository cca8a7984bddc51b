/* Weight gradients. The depth of this matmul is the batch, so both operands are packed as they
 * pass, a chunk of rows at a time. */
#include <string.h>

#include "base/macros.h"
#include "nn/cpu/simd/matmul.h"
#include "nn/cpu/simd/stream.h"

enum {
    CHUNK_MAX_ROWS = 256,
    BLOCK_COLUMNS = 32 * LANES,    /* Of x: with a whole chunk, half of the second-level cache. */
    STRIP_COLUMNS = 8 * TILE_ROWS, /* Of dy: whole tiles, and whole cache lines. */
    STRIP_FLOATS = STRIP_COLUMNS * (CHUNK_MAX_ROWS + 2),
    /* Up to this many weights stay in cache, with the chunk in hand and the next one. */
    SMALL_WEIGHTS = 72 * 1024,
    SMALL_CHUNK_FLOATS = 32 * 1024,
};

static const Member ALONE = {0, 1, NULL};

static bool is_small(size_t out, size_t in) { return out * in <= SMALL_WEIGHTS; }

static size_t chunk_rows(const OuterProduct *p) {
    if (!is_small(p->out, p->in)) return CHUNK_MAX_ROWS;
    const size_t rows = SMALL_CHUNK_FLOATS / (p->out + p->in);
    return MIN(MAX(rows, 64), 96);
}

static size_t operand_floats(size_t in) {
    return STRIP_FLOATS + packed_floats(CHUNK_MAX_ROWS, MIN(in, BLOCK_COLUMNS));
}

size_t matmul_outer_floats(size_t out, size_t in) {
    return operand_floats(in) + (is_small(out, in) ? packed_floats(1, out * in + out) : 0);
}

/* Lays each tile's columns of dy out as [rows][TILE_ROWS]. */
static Left pack_strip(float *packed, const float *dy, size_t stride, size_t rows, size_t columns) {
    const size_t tile = (rows + 2) * TILE_ROWS;
    for (size_t k = 0; k < rows; k++) {
        const float *from = dy + k * stride;
        float *to = packed + k * TILE_ROWS;
        for (size_t j = 0; j < columns; j += CACHE_LINE / sizeof(float))
            fetch_row_ahead(from + j, stride, 16);
        size_t j = 0;
        for (; j + TILE_ROWS <= columns; j += TILE_ROWS, to += tile) {
            memcpy(to, from + j, TILE_ROWS * sizeof(float));
        }
        if (j < columns) vec_store_part(to, vec_load_part(from + j, (int)(columns - j)), TILE_ROWS);
    }
    return (Left){packed, 1, TILE_ROWS, tile};
}

/* One block of dweight gains the products of one chunk of rows. */
static void add_block(const OuterProduct *p, Range rows, Range outs, Range ins, float *scratch,
                      Prefetch *chunk_ahead) {
    const size_t depth = rows.end - rows.begin, columns = ins.end - ins.begin;
    float *right = scratch + STRIP_FLOATS;
    matmul_pack(ALONE, right, p->x + rows.begin * p->in + ins.begin, p->in, depth, columns);
    for (size_t o = outs.begin; o < outs.end; o += STRIP_COLUMNS) {
        const size_t height = MIN(outs.end - o, STRIP_COLUMNS);
        const float *dy = p->dy + rows.begin * p->out + o;
        float *dweight = p->dweight + o * p->in + ins.begin;
        Prefetch weights_ahead = {0};
        if (!chunk_ahead->count && columns == p->in) {
            const size_t coming = MIN(outs.end - o - height, STRIP_COLUMNS);
            prefetch_add(&weights_ahead, dweight + height * p->in, coming * p->in);
            prefetch_spread(&weights_ahead, gemm_steps(height, columns, depth));
        }
        gemm_run(&(Gemm){.rows = height,
                         .columns = columns,
                         .depth = depth,
                         .left = pack_strip(scratch, dy, p->out, depth, height),
                         .right = right_packed(right, depth),
                         .out = dweight,
                         .out_row = p->in,
                         .addend = dweight,
                         .prefetch = chunk_ahead->count ? chunk_ahead : &weights_ahead});
        if (p->dbias && ins.begin == 0) add_column_sums(p->dbias + o, dy, depth, height, p->out);
    }
}

static void add_products(const OuterProduct *p, Range rows, Range outs, float *scratch) {
    const size_t chunk = chunk_rows(p), out_count = outs.end - outs.begin;
    for (size_t i = rows.begin; i < rows.end && out_count; i += chunk) {
        const Range these = {i, MIN(i + chunk, rows.end)};
        if (!p->dweight) {
            add_column_sums(p->dbias + outs.begin, p->dy + i * p->out + outs.begin, these.end - i,
                            out_count, p->out);
            continue;
        }
        Prefetch ahead = {0};
        if (is_small(p->out, p->in)) {
            const size_t coming = MIN(chunk, rows.end - these.end);
            prefetch_add(&ahead, p->x + these.end * p->in, coming * p->in);
            prefetch_add(&ahead, p->dy + these.end * p->out, coming * p->out);
            prefetch_spread(&ahead, gemm_steps(out_count, p->in, these.end - i));
        }
        for (size_t j = 0; j < p->in; j += BLOCK_COLUMNS) {
            add_block(p, these, outs, (Range){j, MIN(j + BLOCK_COLUMNS, p->in)}, scratch, &ahead);
        }
    }
}

void matmul_outer(Member me, const OuterProduct *p, float *scratch) {
    if (!p->dweight && !p->dbias) return;
    scratch += me.index * matmul_outer_floats(p->out, p->in);
    if (me.size == 1 || !is_small(p->out, p->in)) {
        add_products(p, (Range){0, p->rows}, team_share(me, p->out, TILE_ROWS), scratch);
        return;
    }
    /* Few weights: each member sums its own rows, and the team then adds up the parts. */
    const size_t count = p->out * p->in;
    float *sums = scratch + operand_floats(p->in);
    memset(sums, 0, (count + p->out) * sizeof(float));
    OuterProduct part = *p;
    if (p->dweight) part.dweight = sums;
    if (p->dbias) part.dbias = sums + count;
    add_products(&part, team_share(me, p->rows, TILE_ROWS), (Range){0, p->out}, scratch);
    if (p->dweight) team_add_to(me, p->dweight, part.dweight, count);
    if (p->dbias) team_add_to(me, p->dbias, part.dbias, p->out);
}
