/* sparse.h: the gradient of a sparse layer, at a cost that does not depend on how many buckets its
 * table has. */
#pragma once
#include "nn/cuda/gpu.h"

bool sparse_fits(Backend *be, const EmbeddingArgs &a);
size_t sparse_scratch_bytes(const Gpu &gpu, const EmbeddingArgs &a);
/* The activation is undone already. */
void sparse_backward(Gpu &gpu, const EmbeddingArgs &a, const void *dy, float *dtable, float *dbias,
                     float *dfactor);
