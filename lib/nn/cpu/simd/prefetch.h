/* prefetch.h: a queue of memory that will be needed soon. Matrix matmuls work it off one step at
 * a time from their inner loop, which hides main memory behind arithmetic. */
#pragma once
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64, PREFETCH_SPANS = 4 };

typedef struct {
    struct {
        uintptr_t at, end;
    } spans[PREFETCH_SPANS];
    int count, current;
    size_t step_bytes;
} Prefetch;

/* Accepts NULL and empty spans. */
static inline void prefetch_add(Prefetch *queue, const float *data, size_t floats) {
    if (!data || !floats) return;
    assert(queue->count < PREFETCH_SPANS);
    queue->spans[queue->count].at = (uintptr_t)data;
    queue->spans[queue->count++].end = (uintptr_t)(data + floats);
}

/* Paces the queue so that it empties after about `steps` steps (see gemm_steps). */
static inline void prefetch_spread(Prefetch *queue, size_t steps) {
    size_t bytes = 0;
    for (int i = 0; i < queue->count; i++) bytes += queue->spans[i].end - queue->spans[i].at;
    const size_t step_bytes = bytes / (steps + 1) + 1;
    /* Kernels may fetch only every other step, and must not skip a line. */
    queue->step_bytes = step_bytes < CACHE_LINE / 2 ? step_bytes : CACHE_LINE / 2;
}

/* Where the next `steps` steps begin, or 0 once the queue is empty. */
static inline uintptr_t prefetch_take(Prefetch *queue, size_t steps) {
    if (queue->current == queue->count) return 0;
    const uintptr_t at = queue->spans[queue->current].at;
    queue->spans[queue->current].at += steps * queue->step_bytes;
    if (queue->spans[queue->current].at >= queue->spans[queue->current].end) queue->current++;
    return at;
}
