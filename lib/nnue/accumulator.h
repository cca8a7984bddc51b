/* accumulator.h: each side's accumulator for every board of a line, updated move by move. A stack
 * serves one thread, and holds none of the net's weights. */
#pragma once
#include "nnue/quantised.h"

enum { ACCUMULATOR_STACK_DEPTH = 128 };

typedef struct {
    const QuantisedNnue *net;
    NnueKernels kernels;
    int top;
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
void accumulators_reset(AccumulatorStack *stack, const Board *root);
/* `after` is one move, or a null move, from the top board. It updates at once: a search has just
 * asked memory for its table's entry, and would otherwise only wait for that. */
void accumulators_push(AccumulatorStack *stack, const Board *after);
static inline void accumulators_pop(AccumulatorStack *stack) { stack->top--; }

/* quantised_forward of the top board. */
float accumulators_evaluate(const AccumulatorStack *stack);
