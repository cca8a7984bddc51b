/* parity.h: checks a back end against the portable kernels, run with no fusion and no buffer reuse.
 * It needs no test framework, so a program for a GPU machine can use it. */
#pragma once
#include "nn/backend.h"
#include "tests/nn/support/op_cases.h"

/* Each is the length of the difference over the length of the reference. */
typedef struct {
    double outputs;   /* Also the losses. */
    double gradients; /* The worst parameter or input. */
    double steps;     /* The change in the weights, and in their average, over the updates. */
} ParityErrors;

typedef enum {
    PARITY_WRITE,      /* Gradients are written; AdamW; each buffer is its own allocation. */
    PARITY_ACCUMULATE, /* Gradients are added to; SGD; shared buffers and a batch short of full. */
    PARITY_VARIANTS
} ParityVariant;

enum { PARITY_STEPS = 10 };

typedef struct {
    Backend *const *backends; /* All are compared with one run of the reference. */
    int backend_count;
    ParityVariant variant;
    uint32_t steps; /* Optimiser steps. */
} ParityRun;

/* ERR_NUMERIC if anything is past its tolerance. Raises *worst to the errors that it found. */
MUST_CHECK Status parity_check(const ParityRun *run, const OpCase *c, ParityErrors *worst,
                               Error *err);
/* Checks that the back end draws the same first weights as the host. */
MUST_CHECK Status parity_check_initialization(Backend *be, Error *err);
