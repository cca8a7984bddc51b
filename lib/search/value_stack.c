#include "search/value_stack.h"

#include <stdlib.h>
#include <string.h>

#include "model/nnue.h"
#include "search/nnue_stack.h"

enum { CACHED_VALUES = 1 << 16 };

typedef struct {
    uint32_t check; /* The hash's upper half, made odd so that it is never that of a blank entry. */
    int32_t centipawns;
} CachedValue;

/* Runs the whole net for each position, so it caches what iterative deepening will ask again. */
typedef struct {
    ValueStack base;
    Evaluator *evaluator, *own_evaluator;
    CachedValue cache[CACHED_VALUES];
} PlainStack;

static void plain_reset(ValueStack *self, const Board *root, const Sample *sample) {
    (void)root;
    (void)sample;
    self->status = OK;
}

static void plain_push(ValueStack *self, Move m, const Board *after) {
    (void)self;
    (void)m;
    (void)after;
}

static void plain_pop(ValueStack *self) { (void)self; }

static int plain_evaluate(ValueStack *self) {
    PlainStack *s = (PlainStack *)self;
    const Hash hash = positions_hash(self->line);
    const uint32_t check = (uint32_t)(hash >> 32) | 1;
    CachedValue *cached = &s->cache[hash % CACHED_VALUES];
    if (cached->check == check) return cached->centipawns;
    if (self->status != OK || !movegen_has_move(positions_board(self->line))) return 0;

    Sample sample;
    positions_sample(self->line, &sample);
    Prediction prediction;
    self->status = s->evaluator->evaluate(s->evaluator, &sample, 1, &prediction, &self->error);
    if (self->status != OK) return 0;
    *cached = (CachedValue){check, s->evaluator->centipawns(s->evaluator, prediction.value)};
    return cached->centipawns;
}

static void plain_forget(ValueStack *self) {
    PlainStack *s = (PlainStack *)self;
    memset(s->cache, 0, sizeof s->cache);
}

static void plain_close(ValueStack *self) {
    evaluator_close(((PlainStack *)self)->own_evaluator);
    free(self);
}

static Status plain_open(const Net *net, Evaluator *evaluator, const char *device, ValueStack **out,
                         Error *err) {
    PlainStack *s = calloc(1, sizeof *s);
    if (!s) return error_no_memory(err);
    const Status status =
        evaluator ? OK : evaluator_open(net, device, 1, 1, &s->own_evaluator, err);
    if (status != OK) {
        free(s);
        return status;
    }
    s->base =
        (ValueStack){plain_reset, plain_push, plain_pop, plain_evaluate, plain_forget, plain_close};
    s->evaluator = evaluator ? evaluator : s->own_evaluator;
    *out = &s->base;
    return OK;
}

Status value_stack_open(const Net *net, Evaluator *evaluator, const char *device, ValueStack **out,
                        Error *err) {
    *out = NULL;
    if (net && net_nnue(net)) return nnue_stack_open(net_nnue(net), cpu_level(), out, err);
    return plain_open(net, evaluator, device, out, err);
}

void value_stack_close(ValueStack *stack) {
    if (stack) stack->close(stack);
}
