/* pipeline.h: works on jobs side by side, but takes and commits them in one order, so that the
 * result is the same for any number of threads. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
    void *context;
    int threads;
    size_t job_size; /* Jobs start zeroed and are reused, so they may keep their buffers. */
    /* One call at a time. Sets *found to false at the end. */
    Status (*take)(void *context, void *job, bool *found, Error *err);
    /* `thread` is below `threads`. */
    Status (*work)(void *context, int thread, void *job, Error *err);
    /* One call at a time, in the order of taking. Setting *stop ends the run, with success. */
    Status (*commit)(void *context, void *job, bool *stop, Error *err);
    void (*release)(void *job);
} Pipeline;

/* A job's failure is reported in its turn: every job before it is committed, and none after it. */
MUST_CHECK Status pipeline_run(const Pipeline *pipeline, Error *err);
