/* op_cases.h: the one list of small graphs on which gradients and back ends are checked. */
#pragma once
#include "nn/graph.h"

enum { CASE_MAX_NODES = 24 };

/* Not a real op: random values of spec.shape, different for each sample, whose gradient is checked.
 */
#define OP_VARIABLE OP_COUNT

/* Nodes refer to each other by their place in the list, from 1. Unless the last is a loss, a
 * squared error against random targets follows it. */
typedef struct {
    const char *name;
    int batch;
    NodeSpec nodes[CASE_MAX_NODES];
    int frozen; /* The place of a node to freeze, if any. */
} OpCase;

extern const OpCase op_cases[];
extern const size_t op_case_count;
