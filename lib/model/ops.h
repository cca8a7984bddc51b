/* ops.h: the ops that a config can name, and how each one's arguments become a NodeSpec. */
#pragma once
#include "model/builder.h"
#include "model/call.h"

typedef struct {
    const char *name;
    OpKind kind;
    int min_inputs, max_inputs;
    /* Optional. spec already has its op, name and inputs. */
    void (*read)(ConfigReader *arguments, const Builder *builder, NodeSpec *spec);
} ConfigOp;

/* NULL if there is none. Every activation is an op under its own name. */
const ConfigOp *config_op_find(const char *name);
/* Appends the names of all the ops. */
void config_op_list(Buffer *out);
