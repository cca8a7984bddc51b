/* nodes.h: turns [net] and the blocks that it uses into nodes of the graph. */
#pragma once
#include "model/builder.h"

/* A name that lines may use as an input. A block's call stands for the block's last node. */
typedef struct {
    const char *name;
    NodeId node;
} Symbol;

typedef struct {
    Symbol *items;
    size_t count, capacity;
} Symbols;

MUST_CHECK Status symbols_add(Symbols *symbols, const char *name, NodeId node, Error *err);
NodeId symbols_find(const Symbols *symbols, const char *name); /* 0 if absent. */

/* symbols holds the encoder's tensors, and gains the lines of [net]. The caller frees its items. */
MUST_CHECK Status nodes_build(Builder *builder, Symbols *symbols, Error *err);
