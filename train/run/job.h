/* job.h: one rank's part in a training run: everything that the loop works on. */
#pragma once
#include "train/data/feeder.h"
#include "train/data/run_data.h"
#include "train/run/gate.h"
#include "train/run/metrics.h"
#include "train/run/state.h"
#include "train/step/learner.h"
#include "train/step/setup.h"
#include "train/step/validator.h"

typedef struct {
    SetupOptions setup;
    GateOptions gate;
    OptionList data, validation_data;
    const char *out, *init_from, *teacher;
    int64_t threads, loader_threads; /* 0: chosen to suit the machine. */
    double max_time_s;               /* 0: no limit. */
    bool restart;                    /* Discard the run in `out`. */
    bool extend;                     /* Let a resumed run change its number of steps. */
    bool init_partial;               /* Let init_from hold tensors of other shapes. */
    bool dry_run;                    /* Touch no file. */
} JobOptions;

/* Start from {0}, and do not move it. */
typedef struct {
    const JobOptions *options;
    const Cluster *cluster;
    double opened_s, saved_s; /* When it was opened, and last saved. */
    Setup setup;
    RunData data;
    Net *teacher;       /* Or NULL. */
    Teacher **teachers; /* That net for each loader thread, and then NULL. */
    Learner learner;
    Feeder *feeder;
    RunState state;
    LossHistory history;
    int stop_signal;        /* The most pressing that any rank has had, or 0. */
    int64_t validate_every; /* 0 when there is nothing to validate on. */

    /* The leader's alone. */
    Validator validator;
    Gate gate;
    RunFolder folder;
    bool fell_back; /* It resumed from another checkpoint than last.h5, which needs writing anew. */
    Metrics metrics;
} Job;

/* On all ranks together. Resumes the run in options->out if there is one. Writes nothing there but
 * its lock. Call job_close even after a failure. */
MUST_CHECK Status job_open(Job *job, const JobOptions *options, const Cluster *cluster, Error *err);
void job_close(Job *job);

/* How often the whole run passes over one of its data sets. */
double job_epochs_of(const Job *job, int source);
bool job_stopped_early(const Job *job);
bool job_finished(const Job *job);
