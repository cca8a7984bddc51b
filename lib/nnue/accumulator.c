#include "nnue/accumulator.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { MIRROR_STATES = 2 };

static size_t row_bytes(const QuantisedNnue *net) { return (size_t)net->width * sizeof(int16_t); }

Status accumulators_open(AccumulatorStack *s, const QuantisedNnue *net, CpuLevel level,
                         Error *err) {
    const size_t entries = (size_t)net->features.king_buckets * MIRROR_STATES * COLOR_COUNT;
    *s = (AccumulatorStack){net, *nnue_kernels(level)};
    s->accumulators = memory_aligned((ACCUMULATOR_STACK_DEPTH + 1) * COLOR_COUNT, row_bytes(net));
    s->cached_boards = calloc(entries, sizeof(Board));
    s->cached_accumulators = memory_aligned(entries, row_bytes(net));
    if (!s->accumulators || !s->cached_boards || !s->cached_accumulators)
        return error_no_memory(err);
    for (size_t i = 0; i < entries; i++)
        memcpy(s->cached_accumulators + i * (size_t)net->width, net->bias, row_bytes(net));
    return OK;
}

void accumulators_close(AccumulatorStack *s) {
    free(s->accumulators);
    free(s->cached_boards);
    free(s->cached_accumulators);
}

static int16_t *accumulator_at(const AccumulatorStack *s, int level, Color side) {
    return s->accumulators + (level * COLOR_COUNT + (int)side) * s->net->width;
}

static ALWAYS_INLINE int list_rows(const QuantisedNnue *net, const Board *board, Bitboard squares,
                                   Color side, Perspective view, const int16_t **rows) {
    const int16_t *table = net->table;
    const int width = net->width;
    int count = 0;
    for (squares &= board_occupied(board); squares;) {
        const Square s = bb_pop(&squares);
        rows[count++] = table + nnue_feature(side, view, board->squares[s], s) * width;
    }
    return count;
}

/* From one board's accumulator to another's, where they differ at most on those squares. */
static ALWAYS_INLINE void update(const AccumulatorStack *s, const Board *before, const Board *after,
                                 Bitboard squares, Color side, Perspective view, const int16_t *in,
                                 int16_t *out) {
    NnueChange change;
    change.removed_count = list_rows(s->net, before, squares, side, view, change.removed);
    change.added_count = list_rows(s->net, after, squares, side, view, change.added);
    s->kernels.update(in, &change, s->net->width, out);
}

static Bitboard recoloured_squares(const Board *a, const Board *b) {
    return (a->by_color[WHITE] ^ b->by_color[WHITE]) | (a->by_color[BLACK] ^ b->by_color[BLACK]);
}

/* A search returns to a perspective with much the same board as it left it with, so the difference
 * is a few rows where a fresh sum is up to 32. */
static void refresh(AccumulatorStack *s, int level, Color side, Perspective view) {
    const int entry = (view.bucket * MIRROR_STATES + (view.flip & 1)) * COLOR_COUNT + (int)side;
    Board *cached = &s->cached_boards[entry];
    int16_t *accumulator = s->cached_accumulators + entry * s->net->width;
    const Board *board = s->boards[level];
    Bitboard squares = recoloured_squares(cached, board);
    for (int type = 0; type < PIECE_TYPE_COUNT; type++)
        squares |= cached->by_type[type] ^ board->by_type[type];
    update(s, cached, board, squares, side, view, accumulator, accumulator);
    *cached = *board;
    memcpy(accumulator_at(s, level, side), accumulator, row_bytes(s->net));
}

static ALWAYS_INLINE Perspective perspective_at(const AccumulatorStack *s, int level, Color side) {
    return nnue_perspective(&s->net->features, side, board_king(s->boards[level], side));
}

static ALWAYS_INLINE void advance(AccumulatorStack *s, int level, Color side) {
    const Board *before = s->boards[level - 1], *after = s->boards[level];
    const Perspective view = perspective_at(s, level, side),
                      old = perspective_at(s, level - 1, side);
    /* In one move, only a king and rook that trade places change a square's piece and not its
     * colour. */
    const Bitboard kings = before->by_type[KING] ^ after->by_type[KING];
    if (old.flip == view.flip && old.bucket == view.bucket)
        update(s, before, after, recoloured_squares(before, after) | kings, side, view,
               accumulator_at(s, level - 1, side), accumulator_at(s, level, side));
    else
        refresh(s, level, side, view);
}

void accumulators_reset(AccumulatorStack *s, const Board *root) {
    s->top = 0;
    s->boards[0] = root;
    refresh(s, 0, WHITE, perspective_at(s, 0, WHITE));
    refresh(s, 0, BLACK, perspective_at(s, 0, BLACK));
}

void accumulators_push(AccumulatorStack *s, const Board *after) {
    s->boards[++s->top] = after;
    advance(s, s->top, WHITE);
    advance(s, s->top, BLACK);
}

float accumulators_evaluate(const AccumulatorStack *s) {
    const Board *board = s->boards[s->top];
    const Color us = board_side(board);
    return quantised_forward(s->net, &s->kernels, accumulator_at(s, s->top, us),
                             accumulator_at(s, s->top, color_other(us)), board_occupied(board));
}
