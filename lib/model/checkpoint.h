/* checkpoint.h: a training run's state in an HDF5 file (docs/checkpoint-format.md).
 * HDF5 is not thread-safe: call these from one thread at a time. The engine never links them. */
#pragma once
#include "base/error.h"
#include "model/config.h"
#include "model/net.h"
#include "model/weights.h"

#include <stdbool.h>
#include <stdint.h>

enum { CHECKPOINT_FORMAT_VERSION = 1 };

typedef enum {
    CHECKPOINT_WEIGHTS,   /* Parameters and running statistics, as the last step left them. */
    CHECKPOINT_EMA,       /* Their EMA; empty unless the recipe keeps one. */
    CHECKPOINT_OPTIMIZER, /* Moments. */
    CHECKPOINT_HISTORY,   /* Series with one value a step. */
    CHECKPOINT_GROUP_COUNT,
} CheckpointGroup;

/* Start from {0}. Owns all that it points to. */
typedef struct {
    int64_t step; /* Optimiser steps taken. */
    Config *config;
    char *state; /* The trainer's own JSON: loader cursors, best loss and the like. */
    Weights groups[CHECKPOINT_GROUP_COUNT];
} Checkpoint;

/* Writes under a temporary name, syncs and renames, so a failure leaves an earlier file whole. */
MUST_CHECK Status checkpoint_write(const Checkpoint *checkpoint, const char *path, Error *err);
/* Checks the whole file's checksum before HDF5 sees a byte of it. On failure *out is empty. */
MUST_CHECK Status checkpoint_read(const char *path, Checkpoint *out, Error *err);
void checkpoint_free(Checkpoint *checkpoint); /* Leaves it empty. */

/* The weights to play with: the EMA where there is one. */
const Weights *checkpoint_playing_weights(const Checkpoint *checkpoint);

/* Whether the file is named or begins like a checkpoint or a safetensors file, damaged or not. */
bool checkpoint_or_net_is_file(const char *path);

/* Opens a checkpoint or an exported net. *step is the checkpoint's, or
 * -1 for an exported net; step may be NULL. */
MUST_CHECK Status checkpoint_or_net_read(const char *path, Net **out, int64_t *step, Error *err);
/* Tensors for weights_overlay, from a checkpoint or any safetensors file. */
MUST_CHECK Status checkpoint_or_net_read_weights(const char *path, Weights *out, Error *err);
