/* trial.h: runs a fixture on one back end and records all that can be compared with another. */
#pragma once
#include "nn/optimizer.h"
#include "tests/nn/support/fixture.h"

typedef struct {
    NetworkOptions options; /* Its mode is ignored. */
    OptimizerConfig optimizer;
    uint32_t steps;
} TrialSetup;

typedef struct {
    float *inferred;  /* The output, with running statistics and no dropout. */
    float *regrouped; /* The same, with each sample run in another place of a smaller batch. */
    float *output;    /* Of a training pass. */
    LossTotals validation, training;
    float *gradients, *gradients_again;
    float gradient_norm;
    float *trained, *averaged; /* The weights after the steps. */
    bool refused_nan; /* An update after a pass that met NaN was refused, and changed nothing. */
} Trial;

/* Call trial_free whether or not this succeeds. */
MUST_CHECK Status trial_run(Backend *be, const Fixture *f, const TrialSetup *setup, Trial *out,
                            Error *err);
void trial_free(Trial *trial);
