/* arena.h: places buffers with known lifetimes in one block of device memory, letting those that
 * are never alive together overlap. Private to lib/nn. */
#pragma once
#include <limits.h>

#include "nn/backend.h"

typedef int RegionId; /* From 1. 0: none. */

enum { TIME_END = INT_MAX };

typedef struct {
    size_t bytes, offset;
    int first, last; /* Alive from and to these times, both included. */
    void *data;
} Region;

typedef struct {
    Region *regions; /* By id. */
    int count, capacity;
    size_t bytes; /* Known after arena_place. */
    void *block;  /* NULL where each region is its own allocation. */
} MemoryArena;

MUST_CHECK Status arena_init(MemoryArena *arena, int capacity, Error *err);
void arena_free(MemoryArena *arena, Backend *be);

RegionId arena_add(MemoryArena *arena, size_t bytes, int first,
                   int last); /* No bytes: no region. */
RegionId arena_add_lasting(MemoryArena *arena, size_t bytes);
void arena_keep_until(MemoryArena *arena, RegionId id, int time);
MUST_CHECK Status arena_place(MemoryArena *arena, Error *err);
/* Cleared. `separate` gives each region an allocation of its own, whose ends a sanitizer guards. */
MUST_CHECK Status arena_allocate(MemoryArena *arena, Backend *be, bool separate, Error *err);
void *arena_data(const MemoryArena *arena, RegionId id); /* NULL for none, and before allocation. */
