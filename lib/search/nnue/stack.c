#include "search/nnue/stack.h"

#include <math.h>
#include <stdlib.h>

#include "search/nnue/quantised.h"

typedef struct {
    ValueStack base;
    QuantisedNet net;
    NnueKernels kernels;
    int top;
    int summed; /* The sums are right from the root up to this level; -1 for none. */
    const Board *boards[VALUE_STACK_DEPTH + 1];
    int16_t *accumulators; /* [level, Color, width] */
} NnueStack;

static int16_t *accumulator_at(const NnueStack *s, int level, Color side) {
    return s->accumulators + (level * COLOR_COUNT + (int)side) * s->net.width;
}

static inline int list_rows(const QuantisedNet *net, const Board *board, Bitboard squares,
                            Color side, int flip, const int16_t **rows) {
    int count = 0;
    for (squares &= board_occupied(board); squares; squares &= squares - 1) {
        const Square s = bb_first(squares);
        rows[count++] = net->rows + sparse_index(side, flip, board->squares[s], s) * net->width;
    }
    return count;
}

/* Between boards one move apart, of whatever kind. Only a king and rook that trade places in
 * Chess960 change a square's piece and not its colour. */
static Bitboard changed_squares(const Board *a, const Board *b) {
    return (a->by_color[WHITE] ^ b->by_color[WHITE]) | (a->by_color[BLACK] ^ b->by_color[BLACK]) |
           (a->by_type[KING] ^ b->by_type[KING]);
}

static void sum_level(NnueStack *s, int level, Color side) {
    const Board *board = s->boards[level], *before = level > 0 ? s->boards[level - 1] : NULL;
    const int flip = sparse_flip(board, side);
    const int16_t *start = s->net.bias;
    Bitboard squares = board_occupied(board);
    NnueChange change;
    change.removed_count = 0;
    /* A king that crosses the middle mirrors its side's whole view, which is then summed afresh. */
    if (before && sparse_flip(before, side) == flip) {
        start = accumulator_at(s, level - 1, side);
        squares = changed_squares(before, board);
        change.removed_count = list_rows(&s->net, before, squares, side, flip, change.removed);
    }
    change.added_count = list_rows(&s->net, board, squares, side, flip, change.added);
    s->kernels.update(start, &change, s->net.width, accumulator_at(s, level, side));
}

static int nnue_evaluate(ValueStack *self) {
    NnueStack *s = (NnueStack *)self;
    for (; s->summed < s->top; s->summed++) {
        sum_level(s, s->summed + 1, WHITE);
        sum_level(s, s->summed + 1, BLACK);
    }
    const QuantisedNet *net = &s->net;
    const Color us = board_side(s->boards[s->top]);
    const int16_t *ours = accumulator_at(s, s->top, us),
                  *theirs = accumulator_at(s, s->top, color_other(us));
    const int32_t total =
        s->kernels.output(ours, net->output, net->width, net->bits) +
        s->kernels.output(theirs, net->output + net->width, net->width, net->bits);
    const float centipawns = (float)total * net->centipawns_per_unit + net->centipawn_bias;
    /* Written so that a NaN, which absurd weights can give, also ends up at a limit. */
    if (!(fabsf(centipawns) < VALUE_MAX_CP)) return centipawns < 0 ? -VALUE_MAX_CP : VALUE_MAX_CP;
    return (int)lrintf(centipawns);
}

static void nnue_reset(ValueStack *self, const Board *root, const Sample *sample) {
    (void)sample;
    NnueStack *s = (NnueStack *)self;
    s->top = 0;
    s->summed = -1;
    s->boards[0] = root;
}

static void nnue_push(ValueStack *self, Move m, const Board *after) {
    (void)m;
    NnueStack *s = (NnueStack *)self;
    s->boards[++s->top] = after;
}

static void nnue_pop(ValueStack *self) {
    NnueStack *s = (NnueStack *)self;
    s->top--;
    s->summed = MIN(s->summed, s->top);
}

static void nnue_close(ValueStack *self) {
    NnueStack *s = (NnueStack *)self;
    quantised_free(&s->net);
    free(s->accumulators);
    free(s);
}

Status nnue_stack_open(const Net *net, CpuLevel level, ValueStack **out, Error *err) {
    *out = NULL;
    QuantisedNet quantised;
    TRY(quantised_create(net, &quantised, err));
    if (!quantised.rows) return OK;
    NnueStack *s = calloc(1, sizeof *s);
    if (s)
        s->accumulators =
            quantised_allocate_rows((VALUE_STACK_DEPTH + 1) * COLOR_COUNT, quantised.width);
    if (!s || !s->accumulators) {
        free(s);
        quantised_free(&quantised);
        return error_no_memory(err);
    }
    s->base = (ValueStack){nnue_reset,    nnue_push,           nnue_pop,
                           nnue_evaluate, .close = nnue_close, .is_incremental = true};
    s->net = quantised;
    s->kernels = level >= CPU_AVX2 ? nnue_avx2 : nnue_portable;
    *out = &s->base;
    return OK;
}
