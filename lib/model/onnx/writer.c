#include "model/onnx/writer.h"

#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "model/protobuf.h"

enum { IR_VERSION = 8, OPSET = 17 }; /* The first with LayerNormalization. */

/* Field numbers, from onnx.proto. */
enum { MODEL_IR = 1, MODEL_PRODUCER = 2, MODEL_PRODUCER_VERSION = 3, MODEL_GRAPH = 7 };
enum { MODEL_OPSET = 8, MODEL_PROPERTY = 14, OPSET_VERSION = 2, PROPERTY_KEY = 1, PROPERTY_TEXT };
enum { GRAPH_NODE = 1, GRAPH_NAME = 2, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_NAME = 3, NODE_OP = 4, NODE_ATTRIBUTE = 5 };
enum { ATTR_NAME = 1, ATTR_FLOAT = 2, ATTR_INT = 3, ATTR_INTS = 8, ATTR_TYPE = 20 };
enum { TENSOR_DIMS = 1, TENSOR_TYPE = 2, TENSOR_NAME = 8, TENSOR_BYTES = 9 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2, TYPE_TENSOR = 1, TYPE_ELEMENT = 1, TYPE_SHAPE = 2 };
enum { SHAPE_DIM = 1, DIM_SIZE = 1, DIM_NAME = 2 };

static const char *new_name(OnnxWriter *w, const char *what) {
    return text_pool_printf(&w->names, "%s/%s_%zu", w->scope, what, w->names.count);
}

static void put_attribute(Buffer *node, const Attribute *attribute) {
    Buffer message = {0};
    protobuf_text(&message, ATTR_NAME, attribute->name);
    protobuf_int(&message, ATTR_TYPE, attribute->type);
    if (attribute->type == ATTRIBUTE_FLOAT) protobuf_float(&message, ATTR_FLOAT, attribute->real);
    for (int i = 0; i < attribute->ints.count; i++)
        protobuf_int(&message, attribute->type == ATTRIBUTE_INT ? ATTR_INT : ATTR_INTS,
                     attribute->ints.values[i]);
    protobuf_message(node, NODE_ATTRIBUTE, &message);
}

const char *onnx_node(OnnxWriter *w, OnnxNode node) {
    const char *name = new_name(w, node.op), *out = node.out ? node.out : name;
    Buffer message = {0};
    for (int i = 0; i < ONNX_MAX_INPUTS && node.in[i]; i++)
        protobuf_text(&message, NODE_INPUT, node.in[i]);
    protobuf_text(&message, NODE_OUTPUT, out);
    protobuf_text(&message, NODE_NAME, name);
    protobuf_text(&message, NODE_OP, node.op);
    for (int i = 0; i < ONNX_MAX_ATTRIBUTES && node.attributes[i].name; i++)
        put_attribute(&message, &node.attributes[i]);
    protobuf_message(&w->graph, GRAPH_NODE, &message);
    return out;
}

static const char *put_tensor(OnnxWriter *w, const char *name, OnnxType type, Ints dims,
                              const void *bytes, size_t size) {
    Buffer message = {0};
    for (int i = 0; i < dims.count; i++) protobuf_int(&message, TENSOR_DIMS, dims.values[i]);
    protobuf_int(&message, TENSOR_TYPE, type);
    protobuf_text(&message, TENSOR_NAME, name);
    protobuf_bytes(&message, TENSOR_BYTES, bytes, size);
    protobuf_message(&w->graph, GRAPH_INITIALIZER, &message);
    return name;
}

const char *onnx_ints(OnnxWriter *w, Ints values) {
    return put_tensor(w, new_name(w, "ints"), ONNX_INT64, INTS(values.count), values.values,
                      (size_t)values.count * sizeof(int64_t));
}

const char *onnx_float(OnnxWriter *w, float value) {
    return put_tensor(w, new_name(w, "float"), ONNX_FLOAT, (Ints){0}, &value, sizeof value);
}

void onnx_weight(OnnxWriter *w, const Weight *weight) {
    Ints dims = {.count = weight->rank};
    memcpy(dims.values, weight->dims, sizeof weight->dims);
    put_tensor(w, weight->name, ONNX_FLOAT, dims, weight->values, weight->count * sizeof(float));
}

static void declare(OnnxWriter *w, int field, const char *name, OnnxType element, Ints dims) {
    Buffer dim = {0}, shape = {0}, tensor = {0}, type = {0}, value = {0};
    protobuf_text(&dim, DIM_NAME, "batch");
    protobuf_message(&shape, SHAPE_DIM, &dim);
    for (int i = 0; i < dims.count; i++) {
        protobuf_int(&dim, DIM_SIZE, dims.values[i]);
        protobuf_message(&shape, SHAPE_DIM, &dim);
    }
    protobuf_int(&tensor, TYPE_ELEMENT, element);
    protobuf_message(&tensor, TYPE_SHAPE, &shape);
    protobuf_message(&type, TYPE_TENSOR, &tensor);
    protobuf_text(&value, VALUE_NAME, name);
    protobuf_message(&value, VALUE_TYPE, &type);
    protobuf_message(&w->graph, field, &value);
}

void onnx_declare_input(OnnxWriter *w, const char *name, OnnxType type, Ints dims) {
    declare(w, GRAPH_INPUT, name, type, dims);
}

void onnx_declare_output(OnnxWriter *w, const char *name, Ints dims) {
    declare(w, GRAPH_OUTPUT, name, ONNX_FLOAT, dims);
}

void onnx_property(OnnxWriter *w, const char *key, const char *value) {
    Buffer message = {0};
    protobuf_text(&message, PROPERTY_KEY, key);
    protobuf_text(&message, PROPERTY_TEXT, value);
    protobuf_message(&w->properties, MODEL_PROPERTY, &message);
}

Status onnx_save(OnnxWriter *w, const char *graph_name, const char *path, Error *err) {
    TRY(text_pool_status(&w->names, err));
    TRY(buffer_status(&w->properties, err));
    Buffer model = {0}, opset = {0};
    protobuf_int(&model, MODEL_IR, IR_VERSION);
    protobuf_text(&model, MODEL_PRODUCER, "plykiln");
    protobuf_text(&model, MODEL_PRODUCER_VERSION, PLYKILN_VERSION);
    protobuf_text(&w->graph, GRAPH_NAME, *graph_name ? graph_name : "net");
    protobuf_message(&model, MODEL_GRAPH, &w->graph);
    protobuf_int(&opset, OPSET_VERSION, OPSET);
    protobuf_message(&model, MODEL_OPSET, &opset);
    buffer_append(&model, buffer_text(&w->properties), w->properties.size);
    Status status = buffer_status(&model, err);
    if (status == OK && model.size >= 2 * GIB)
        status = error_set(err, ERR_LIMIT, "%s: an ONNX file holds less than 2 GiB", path);
    if (status == OK) status = file_write_atomic(path, model.data, model.size, err);
    buffer_free(&model);
    return status;
}

void onnx_writer_free(OnnxWriter *w) {
    buffer_free(&w->graph);
    buffer_free(&w->properties);
    text_pool_free(&w->names);
}
