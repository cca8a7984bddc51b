/* chores.h: what the leader does between steps: the gate, validating and saving. */
#pragma once
#include "train/job.h"

typedef struct {
    bool gate, validate, save;
} Chores;

/* Readies the run folder: its metrics, its provenance and, for a new run, the first checkpoint. */
MUST_CHECK Status chores_begin(Job *job, Error *err);
/* A validation that beats the best so far is saved, whether or not a save was asked for. */
MUST_CHECK Status chores_do(Job *job, Chores chores, Error *err);
