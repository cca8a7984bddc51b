/* writer.h: builds an ONNX file. Running out of memory is sticky, and surfaces in onnx_save. */
#pragma once
#include <stdint.h>

#include "base/buffer.h"
#include "model/text_pool.h"
#include "model/weights.h"

enum { ONNX_MAX_INPUTS = 5, ONNX_MAX_INTS = 6, ONNX_MAX_ATTRIBUTES = 3 };

/* Start from {0}. */
typedef struct {
    Buffer graph, properties;
    TextPool names;
    const char *scope; /* What the names of new values start with. */
} OnnxWriter;

typedef struct {
    int count;
    int64_t values[ONNX_MAX_INTS];
} Ints;

#define INTS(...) ((Ints){(int)COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

typedef enum { ONNX_FLOAT = 1, ONNX_INT64 = 7 } OnnxType;

typedef struct {
    const char *name;
    enum { ATTRIBUTE_FLOAT = 1, ATTRIBUTE_INT = 2, ATTRIBUTE_INTS = 7 } type;
    Ints ints;
    float real;
} Attribute;

static inline Attribute attribute_int(const char *name, int64_t value) {
    return (Attribute){name, ATTRIBUTE_INT, INTS(value), 0};
}

static inline Attribute attribute_ints(const char *name, Ints values) {
    return (Attribute){name, ATTRIBUTE_INTS, values, 0};
}

static inline Attribute attribute_float(const char *name, float value) {
    return (Attribute){name, ATTRIBUTE_FLOAT, {0}, value};
}

typedef struct {
    const char *op;
    const char *in[ONNX_MAX_INPUTS];
    Attribute attributes[ONNX_MAX_ATTRIBUTES];
    const char *out; /* NULL: a new name. */
} OnnxNode;

/* These three return the name of the value that they make. */
const char *onnx_node(OnnxWriter *w, OnnxNode node);
const char *onnx_ints(OnnxWriter *w, Ints values);
const char *onnx_float(OnnxWriter *w, float value);

void onnx_weight(OnnxWriter *w, const Weight *weight);
/* A batch of any size, of samples with those dims. */
void onnx_declare_input(OnnxWriter *w, const char *name, OnnxType type, Ints dims);
void onnx_declare_output(OnnxWriter *w, const char *name, Ints dims);
void onnx_property(OnnxWriter *w, const char *key, const char *value);

MUST_CHECK Status onnx_save(OnnxWriter *w, const char *graph_name, const char *path, Error *err);
void onnx_writer_free(OnnxWriter *w);
