/* method.h: what the front end needs of each kind of search. Private to this folder. */
#pragma once
#include "model/net.h"
#include "search/job.h"

typedef struct {
    const Net *net;
    const SearchOptions *options;
    Evaluator *evaluator; /* Outlives the method's state. */
    int batch_size;
    size_t memory_bytes;
} MethodSetup;

typedef struct {
    /* What BatchSize 0 means. A method with neither gets no evaluator but a lent one. */
    int cpu_batch, gpu_batch;
    bool needs_policy, needs_value;
    /* State that lasts from move to move. After a failure, *state is NULL or fit for `close`. */
    Status (*open)(const MethodSetup *setup, void **state, Error *err);
    void (*close)(void *state);
    void (*forget)(void *state);
    /* Calls job_report at least once. */
    Status (*run)(void *state, SearchJob *job, Error *err);
    bool (*is_incremental)(const void *state); /* May be NULL. */
} SearchMethod;

extern const SearchMethod method_policy, method_beam, method_puct, method_alphabeta, method_rated;

static inline Status method_no_memory(const MethodSetup *setup, Error *err) {
    return error_set(err, ERR_MEMORY, "not enough memory for a Hash of %d MiB",
                     setup->options->hash_mb);
}
