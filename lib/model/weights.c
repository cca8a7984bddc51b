#include "model/weights.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_TENSORS = 1 << 16 };

Status weights_add(Weights *weights, const char *name, int rank, const int64_t *dims,
                   float **values, Error *err) {
    if (strlen(name) >= WEIGHT_MAX_NAME)
        return error_set(err, ERR_LIMIT, "a tensor's name has %d characters or more",
                         WEIGHT_MAX_NAME);
    if (weights->count == MAX_TENSORS)
        return error_set(err, ERR_LIMIT, "more than %d tensors", MAX_TENSORS);
    if (weights_find(weights, name))
        return error_set(err, ERR_FORMAT, "two tensors are named '%s'", name);
    Weight weight = {.rank = rank, .count = 1};
    bool possible = rank >= 0 && rank <= WEIGHT_MAX_RANK;
    for (int i = 0; possible && i < rank; i++) {
        weight.dims[i] = dims[i];
        possible = dims[i] >= 0 && !__builtin_mul_overflow(weight.count, dims[i], &weight.count);
    }
    if (!possible) return error_set(err, ERR_FORMAT, "tensor '%s' has an impossible shape", name);
    if (weight.count > memory_limit_bytes() / sizeof(float))
        return error_set(err, ERR_MEMORY, "tensor '%s' is larger than this machine's memory", name);
    TRY(array_reserve(&weights->items, &weights->capacity, weights->count + 1, sizeof weight, err));
    weight.values = calloc(MAX(weight.count, 1), sizeof(float));
    if (!weight.values) return error_no_memory(err);
    memcpy(weight.name, name, strlen(name) + 1);
    weights->items[weights->count++] = weight;
    if (values) *values = weight.values;
    return OK;
}

Status weights_add_copy(Weights *weights, const char *name, const Weight *source, Error *err) {
    const Weight original = *source; /* source may be one of the items that are about to move. */
    TRY(weights_add(weights, name, original.rank, original.dims, NULL, err));
    float *copy = weights->items[weights->count - 1].values;
    memcpy(copy, original.values, original.count * sizeof(float));
    return OK;
}

const Weight *weights_find(const Weights *weights, const char *name) {
    for (size_t i = 0; i < weights->count; i++)
        if (strcmp(weights->items[i].name, name) == 0) return &weights->items[i];
    return NULL;
}

void weights_free(Weights *weights) {
    for (size_t i = 0; i < weights->count; i++) free(weights->items[i].values);
    free(weights->items);
    *weights = (Weights){0};
}
