/* builder.h: a graph under construction, which remembers the config line behind each node. */
#pragma once
#include "model/config_internal.h"
#include "model/model.h"

enum { BUILDER_MAX_NODES = 4096 };

typedef struct {
    const char *place;
    int vocabulary; /* Of an encoder's indices; else 0. */
    int buckets;    /* That those indices fall into, or that an output bucket is one of. */
} NodeOrigin;

typedef struct {
    const Config *config;
    ModelOptions options;
    Graph *graph;
    NodeOrigin origins[BUILDER_MAX_NODES + 1]; /* By NodeId. */
    ModelLoss losses[MODEL_MAX_LOSSES];
    int loss_count;
    TextPool pool;
} Builder;

/* Nodes that no line names have a ':' in theirs, which no line's can. */
MUST_CHECK Status builder_add(Builder *builder, const NodeSpec *spec, const char *place,
                              NodeId *out, Error *err);

typedef struct {
    char text[40];
} ShapeName;

/* As a config writes it: "8x8x64", "65x512" or "3". */
ShapeName builder_shape_text(Shape shape);
