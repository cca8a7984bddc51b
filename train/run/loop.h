/* loop.h: takes a job's steps until the run finishes or is told to stop. */
#pragma once
#include "train/run/job.h"

typedef enum { END_STEPS, END_EARLY_STOP, END_SIGNAL, END_MAX_TIME } EndReason;

/* On all ranks together. However it ends without an error, the last step is saved. */
MUST_CHECK Status loop_run(Job *job, EndReason *reason, Error *err);
