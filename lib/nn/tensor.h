/* tensor.h: shapes and element types. Everything is dense and channels-last. Valid C and C++. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { TYPE_F32, TYPE_BF16, TYPE_I16, TYPE_U64 } ElementType;

/* One sample. A board is {8, 8, C}, T tokens are {T, 1, C} and a vector is {1, 1, C}. */
typedef struct {
    int h, w, c;
} Shape;

/* [n, h, w, c] in a back end's memory, which only kernels may dereference. An optional tensor that
 * is absent has no data. */
typedef struct {
    void *data;
    ElementType type;
    int n, h, w, c;
} Tensor;

/* Where the gradient of a tensor goes; it has that tensor's shape and type. No data: not wanted.
 * Without `accumulate` the memory holds rubbish, and every element must be written. */
typedef struct {
    void *data;
    bool accumulate;
} Grad;

static inline size_t type_bytes(ElementType type) {
    return type == TYPE_U64 ? 8 : type == TYPE_F32 ? 4 : 2;
}

static inline size_t shape_positions(Shape s) { return (size_t)s.h * (size_t)s.w; }
static inline size_t shape_count(Shape s) { return shape_positions(s) * (size_t)s.c; }
static inline bool shape_equal(Shape a, Shape b) { return a.h == b.h && a.w == b.w && a.c == b.c; }

static inline size_t tensor_positions(Tensor t) { return (size_t)t.h * (size_t)t.w; }
static inline size_t tensor_sample_count(Tensor t) { return tensor_positions(t) * (size_t)t.c; }
static inline size_t tensor_rows(Tensor t) { return (size_t)t.n * tensor_positions(t); }
static inline size_t tensor_count(Tensor t) { return tensor_rows(t) * (size_t)t.c; }
static inline size_t tensor_bytes(Tensor t) { return tensor_count(t) * type_bytes(t.type); }
