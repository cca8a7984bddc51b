/* periodic_tasks.h: what the leader does between steps: the gate, validating and saving. */
#pragma once
#include "train/run/job.h"

typedef struct {
    bool gate, validate, save;
} PeriodicTasks;

/* Readies the run folder: its metrics, its provenance and, for a new run, the first checkpoint. */
MUST_CHECK Status periodic_tasks_begin(Job *job, Error *err);
/* A validation that beats the best so far is saved, whether or not a save was asked for. */
MUST_CHECK Status periodic_tasks_run(Job *job, PeriodicTasks tasks, Error *err);
