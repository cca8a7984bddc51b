#include "model/builder.h"

#include <stdio.h>

Status builder_add(Builder *builder, const NodeSpec *spec, const char *place, NodeId *out,
                   Error *err) {
    TRY(text_pool_status(&builder->pool, err));
    if (graph_node_count(builder->graph) == BUILDER_MAX_NODES)
        return error_set(err, ERR_LIMIT, "%s: a net holds at most %d nodes", place,
                         BUILDER_MAX_NODES);
    TRY(error_prefix(err, graph_add(builder->graph, spec, out, err), "%s", place));
    builder->origins[*out].place = place;
    return OK;
}

ShapeName builder_shape_text(Shape shape) {
    ShapeName result;
    if (shape.w > 1)
        snprintf(result.text, sizeof result.text, "%dx%dx%d", shape.h, shape.w, shape.c);
    else if (shape.h > 1)
        snprintf(result.text, sizeof result.text, "%dx%d", shape.h, shape.c);
    else
        snprintf(result.text, sizeof result.text, "%d", shape.c);
    return result;
}
