/* accumulator.h: each side's accumulator for every board of a line, updated move by move and only
 * when a value is wanted. A stack serves one thread, and holds none of the net's weights. */
#pragma once
#include "nnue/quantised.h"

enum { ACCUMULATOR_STACK_DEPTH = 128 };

typedef struct {
    const QuantisedNnue *net;
    NnueKernels kernels;
    int top;
    int computed; /* The accumulators are right from the root up to this level; -1 for none. */
    const Board *boards[ACCUMULATOR_STACK_DEPTH + 1];
    int16_t *accumulators; /* [level, Color, width] */
    /* The refresh cache ("Finny tables"): for each side and perspective, the last board that was
     * refreshed in it, and its accumulator. */
    Board *cached_boards;
    int16_t *cached_accumulators;
} AccumulatorStack;

/* The net must outlive the stack. Close it even if this fails. */
MUST_CHECK Status accumulators_open(AccumulatorStack *stack, const QuantisedNnue *net,
                                    CpuLevel level, Error *err);
void accumulators_close(AccumulatorStack *stack);

/* Each board stays in place and unchanged until it is popped. */
static inline void accumulators_reset(AccumulatorStack *stack, const Board *root) {
    stack->top = 0;
    stack->computed = -1;
    stack->boards[0] = root;
}

/* `after` is one move, or a null move, from the top board. */
static inline void accumulators_push(AccumulatorStack *stack, const Board *after) {
    stack->boards[++stack->top] = after;
}

static inline void accumulators_pop(AccumulatorStack *stack) {
    stack->top--;
    stack->computed = MIN(stack->computed, stack->top);
}

/* quantised_forward of the top board. */
float accumulators_evaluate(AccumulatorStack *stack);
