/* gpu_check.h: before a job's first step, checks its GPU against the CPU and chooses its kernels.
 */
#pragma once
#include "base/json.h"
#include "train/step/cluster.h"
#include "train/step/setup.h"

/* Sets of FusedKernel. The two kinds of kernel round differently, so a run keeps its choice. Plain
 * data; start from {0}. */
typedef struct {
    unsigned decided;
    unsigned general; /* Those of `decided` that it does without. */
} KernelChoice;

/* On all ranks together, while the back end has no nets. The general kernels must be right. Each
 * fused one that fits and is not yet decided is taken if it is right and faster. Leaves the back
 * end set to the choice, and does nothing on a CPU. */
MUST_CHECK Status gpu_check(const Setup *setup, const Cluster *cluster, KernelChoice *choice,
                            Error *err);

/* {"conv": "fused", "attention": "general"} */
json_t *kernel_choice_to_json(KernelChoice choice);
KernelChoice kernel_choice_from_json(const json_t *object); /* Accepts NULL. */
