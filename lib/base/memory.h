/* memory.h: allocation with checked sizes. Everything here is released with free(). */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { CACHE_LINE_BYTES = 64 };

/* Zeroed, aligned to a cache line and, if large, on huge pages where the system gives them.
 * NULL if memory is short or count * size overflows. */
MUST_CHECK void *memory_aligned(size_t count, size_t size);
/* The same but not cleared, so that pages cost nothing until they are used. The alignment is a
 * power of two from 8 to 4,096. */
MUST_CHECK void *memory_uncleared(size_t bytes, size_t alignment);

/* Grows the array that items_ptr (a T **) points to until *capacity >= needed. New items are not
 * cleared. On failure the array is as it was. */
MUST_CHECK Status array_reserve(void *items_ptr, size_t *capacity, size_t needed, size_t item_size,
                                Error *err);

/* Physical memory, or the control group's limit (a container's, a SLURM job's) if that is less. */
uint64_t memory_limit_bytes(void);
