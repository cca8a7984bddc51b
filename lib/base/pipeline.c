#include "base/pipeline.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/memory.h"

/* Spare jobs let the other threads go on while one is slow or is committing. */
enum { JOBS_A_THREAD = 2, SPARE_JOBS = 4 };

typedef struct {
    enum { SLOT_FREE, SLOT_BUSY, SLOT_DONE } state;
    uint64_t turn;
    Status status;
    Error err;
    void *job;
} JobSlot;

typedef struct {
    const Pipeline *pipeline;
    JobSlot *slots;
    size_t slot_count;
    pthread_mutex_t take_lock; /* Guards the next line, and is locked before `lock`. */
    uint64_t taken;
    bool exhausted;
    pthread_mutex_t lock; /* Guards the slots' states and the rest. */
    pthread_cond_t slot_freed;
    uint64_t committed;
    int started;
    bool committing, stopped;
    Status status;
    Error *err;
} PipelineRun;

/* The first free slot is the one most likely to be in cache still. NULL once the run has stopped.
 */
static JobSlot *claim_slot(PipelineRun *run) {
    JobSlot *slot = NULL;
    pthread_mutex_lock(&run->lock);
    while (!slot && !run->stopped) {
        for (size_t i = 0; i < run->slot_count && !slot; i++)
            if (run->slots[i].state == SLOT_FREE) slot = &run->slots[i];
        if (slot)
            slot->state = SLOT_BUSY;
        else
            pthread_cond_wait(&run->slot_freed, &run->lock);
    }
    pthread_mutex_unlock(&run->lock);
    return slot;
}

static JobSlot *take_job(PipelineRun *run) {
    pthread_mutex_lock(&run->take_lock);
    JobSlot *slot = run->exhausted ? NULL : claim_slot(run);
    if (slot) {
        bool found = false;
        slot->status = run->pipeline->take(run->pipeline->context, slot->job, &found, &slot->err);
        slot->turn = run->taken++;
        run->exhausted = slot->status != OK || !found;
        if (slot->status == OK && !found) slot = NULL;
    }
    pthread_mutex_unlock(&run->take_lock);
    return slot;
}

static JobSlot *next_in_turn(PipelineRun *run) {
    for (size_t i = 0; i < run->slot_count && !run->stopped; i++)
        if (run->slots[i].state == SLOT_DONE && run->slots[i].turn == run->committed)
            return &run->slots[i];
    return NULL;
}

/* Whoever finishes the job that is next in turn commits it, and any that were waiting for it. */
static void finish_job(PipelineRun *run, JobSlot *slot) {
    pthread_mutex_lock(&run->lock);
    slot->state = SLOT_DONE;
    while (!run->committing && (slot = next_in_turn(run))) {
        bool stop = false;
        run->committing = true;
        pthread_mutex_unlock(&run->lock);
        if (slot->status == OK)
            slot->status =
                run->pipeline->commit(run->pipeline->context, slot->job, &stop, &slot->err);
        pthread_mutex_lock(&run->lock);
        if ((run->status = slot->status) != OK) *run->err = slot->err;
        run->stopped = stop || run->status != OK;
        run->committing = false;
        run->committed++;
        slot->state = SLOT_FREE;
        pthread_cond_broadcast(&run->slot_freed);
    }
    pthread_mutex_unlock(&run->lock);
}

static void *work(void *argument) {
    PipelineRun *run = argument;
    pthread_mutex_lock(&run->lock);
    const int thread = run->started++;
    pthread_mutex_unlock(&run->lock);
    for (JobSlot *slot; (slot = take_job(run));) {
        if (slot->status == OK)
            slot->status =
                run->pipeline->work(run->pipeline->context, thread, slot->job, &slot->err);
        finish_job(run, slot);
    }
    return NULL;
}

Status pipeline_run(const Pipeline *pipeline, Error *err) {
    const size_t slot_count = (size_t)pipeline->threads * JOBS_A_THREAD + SPARE_JOBS;
    const size_t job_stride = ROUND_UP(pipeline->job_size, CACHE_LINE_BYTES);
    PipelineRun run = {.pipeline = pipeline,
                       .slots = calloc(slot_count, sizeof(JobSlot)),
                       .slot_count = slot_count,
                       .take_lock = PTHREAD_MUTEX_INITIALIZER,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .slot_freed = PTHREAD_COND_INITIALIZER,
                       .err = err};
    char *jobs = memory_aligned(slot_count, job_stride);
    pthread_t *threads = calloc((size_t)pipeline->threads, sizeof *threads);
    if (run.slots && jobs && threads) {
        for (size_t i = 0; i < slot_count; i++) run.slots[i].job = jobs + i * job_stride;
        /* If the system refuses a thread, fewer do the same work. */
        int helpers = 0;
        while (helpers + 1 < pipeline->threads &&
               pthread_create(&threads[helpers], NULL, work, &run) == 0)
            helpers++;
        work(&run);
        for (int i = 0; i < helpers; i++) pthread_join(threads[i], NULL);
        for (size_t i = 0; i < slot_count; i++) pipeline->release(run.slots[i].job);
    } else {
        run.status = error_no_memory(err);
    }
    free(threads);
    free(jobs);
    free(run.slots);
    return run.status;
}
