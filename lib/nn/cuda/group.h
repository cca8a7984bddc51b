/* group.h: sums over the GPUs of a job, through NCCL on a stream of its own. */
#pragma once
#include "nn/cuda/gpu.h"

/* NULL where NCCL was absent at build time. Where it is absent now, make_id and join say so. */
const Collectives *group_collectives();
/* False, with a fault recorded, once another rank or the network has failed. */
bool group_is_healthy(Gpu &gpu);
void group_close(Gpu &gpu);
