/* value_stack.h: the value of the position at the end of a line that grows and shrinks by one move,
 * which is how alpha-beta sees a network. A stack serves one thread. */
#pragma once
#include "chess/board.h"
#include "search/evaluator.h"
#include "search/position_stack.h"

enum { VALUE_STACK_DEPTH = 128, VALUE_MAX_CP = 20000 };

typedef struct ValueStack ValueStack;
struct ValueStack {
    /* Empties the stack. The sample is the same position, with its history and ratings. */
    void (*reset)(ValueStack *self, const Board *root, const Sample *sample);
    /* `after` follows from the top board by m, or by a pass if m is MOVE_NONE. Every board stays in
     * place and unchanged until it is popped, so the work can wait until a value is wanted. At most
     * VALUE_STACK_DEPTH pushes stand at once. */
    void (*push)(ValueStack *self, Move m, const Board *after);
    void (*pop)(ValueStack *self);
    /* Centipawns for the side to move on the top board, within VALUE_MAX_CP. */
    int (*evaluate)(ValueStack *self);
    void (*forget)(ValueStack *self); /* Drops any cached values. May be NULL. */
    void (*close)(ValueStack *self);
    /* The caller's own record of the same line. One that is not incremental needs it set. */
    const PositionStack *line;
    bool is_incremental; /* So cheap that looking at the clock for each value would show. */
    /* The first failure, after which values mean nothing. The search checks it now and then. */
    Status status;
    Error error;
};

/* The fastest stack for a net that has a value. One that must evaluate each position from scratch
 * borrows `evaluator`, or opens its own on the device if that is NULL. The net, which may be NULL
 * when there is an evaluator, must outlive the stack. */
MUST_CHECK Status value_stack_open(const Net *net, Evaluator *evaluator, const char *device,
                                   ValueStack **out, Error *err);
void value_stack_close(ValueStack *stack); /* Accepts NULL. */
