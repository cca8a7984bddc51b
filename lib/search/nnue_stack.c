#include "search/nnue_stack.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "nnue/accumulator.h"

static_assert((int)VALUE_STACK_DEPTH <= (int)ACCUMULATOR_STACK_DEPTH, "a level for every push");

typedef struct {
    ValueStack base;
    AccumulatorStack accumulators;
} NnueStack;

static AccumulatorStack *accumulators_of(ValueStack *self) {
    return &((NnueStack *)self)->accumulators;
}

static int nnue_evaluate(ValueStack *self) {
    const float centipawns = accumulators_evaluate(accumulators_of(self));
    /* Written so that a NaN also ends up at a limit. */
    if (!(fabsf(centipawns) < VALUE_MAX_CP)) return centipawns < 0 ? -VALUE_MAX_CP : VALUE_MAX_CP;
    return (int)lrintf(centipawns);
}

static void nnue_reset(ValueStack *self, const Board *root, const Sample *sample) {
    (void)sample;
    accumulators_reset(accumulators_of(self), root);
}

static void nnue_push(ValueStack *self, Move m, const Board *after) {
    (void)m;
    accumulators_push(accumulators_of(self), after);
}

static void nnue_pop(ValueStack *self) { accumulators_pop(accumulators_of(self)); }

static void nnue_close(ValueStack *self) {
    accumulators_close(accumulators_of(self));
    free(self);
}

Status nnue_stack_open(const QuantisedNnue *net, CpuLevel level, ValueStack **out, Error *err) {
    *out = NULL;
    NnueStack *s = calloc(1, sizeof *s);
    if (!s) return error_no_memory(err);
    s->base = (ValueStack){nnue_reset,    nnue_push,           nnue_pop,
                           nnue_evaluate, .close = nnue_close, .is_incremental = true};
    const Status status = accumulators_open(&s->accumulators, net, level, err);
    if (status == OK)
        *out = &s->base;
    else
        nnue_close(&s->base);
    return status;
}
