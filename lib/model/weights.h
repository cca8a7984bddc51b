/* weights.h: named fp32 tensors in host memory. Names and layouts are PyTorch's:
 * "stem.weight" is [out, in, height, width], "stem_norm.running_var" is [channels]. */
#pragma once
#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WEIGHT_MAX_RANK = 4, WEIGHT_MAX_NAME = 160 };

typedef struct {
    char name[WEIGHT_MAX_NAME];
    int rank;
    int64_t dims[WEIGHT_MAX_RANK];
    size_t count; /* The product of dims. */
    float *values;
} Weight;

/* Start from {0}. */
typedef struct {
    Weight *items;
    size_t count, capacity;
} Weights;

/* Appends a tensor of zeros and points *values at it; that pointer lasts until weights_free.
 * Refuses a repeated or overlong name and an impossible shape, so both may come from a file. */
MUST_CHECK Status weights_add(Weights *weights, const char *name, int rank, const int64_t *dims,
                              float **values, Error *err);
/* Appends a copy of source under another name. */
MUST_CHECK Status weights_add_copy(Weights *weights, const char *name, const Weight *source,
                                   Error *err);
const Weight *weights_find(const Weights *weights, const char *name); /* NULL if absent. */
void weights_free(Weights *weights);                                  /* Leaves it empty. */
