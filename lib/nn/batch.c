#include "nn/batch.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    char *data; /* NULL for a node that is not an input. */
    size_t sample_bytes;
} Column;

struct Batch {
    int capacity, node_count;
    Column columns[]; /* By node id. */
};

static Status no_memory(int capacity, Error *err) {
    return error_set(err, ERR_MEMORY, "out of memory for a batch of %d", capacity);
}

Status batch_create(const Graph *graph, int capacity, Batch **out, Error *err) {
    assert(capacity > 0);
    *out = NULL;
    const int node_count = graph_node_count(graph);
    Batch *batch = calloc(1, sizeof *batch + ((size_t)node_count + 1) * sizeof(Column));
    if (!batch) return no_memory(capacity, err);
    batch->capacity = capacity;
    batch->node_count = node_count;
    for (NodeId id = 1; id <= node_count; id++) {
        const Node *node = graph_node(graph, id);
        if (node->spec.op != OP_INPUT) continue;
        Column *column = &batch->columns[id];
        column->sample_bytes = shape_count(node->shape) * type_bytes(node->spec.type);
        column->data = calloc((size_t)capacity, column->sample_bytes);
        if (column->data) continue;
        batch_free(batch);
        return no_memory(capacity, err);
    }
    *out = batch;
    return OK;
}

void batch_free(Batch *batch) {
    if (!batch) return;
    for (NodeId id = 1; id <= batch->node_count; id++) free(batch->columns[id].data);
    free(batch);
}

int batch_capacity(const Batch *batch) { return batch->capacity; }

void *batch_input(const Batch *batch, NodeId input, int sample) {
    assert(input >= 1 && input <= batch->node_count && batch->columns[input].data);
    assert(sample >= 0 && sample < batch->capacity);
    return batch->columns[input].data + (size_t)sample * batch->columns[input].sample_bytes;
}
