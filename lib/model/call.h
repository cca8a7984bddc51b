/* call.h: the syntax of one node: op(input, other_input, argument=value). */
#pragma once
#include "model/config_internal.h"
#include "nn/graph.h"

enum { CALL_MAX_ARGUMENTS = 16 };

typedef struct {
    const char *op;
    const char *inputs[NODE_MAX_INPUTS];
    int input_count;
    ConfigEntry arguments[CALL_MAX_ARGUMENTS];
    size_t argument_count;
} NodeCall;

/* The strings live in the pool. */
MUST_CHECK Status call_parse(const ConfigEntry *line, TextPool *pool, NodeCall *call, Error *err);
