#include "nn/arena.h"

#include <assert.h>
#include <stdlib.h>

enum { ALIGNMENT = 256 };

Status arena_init(MemoryArena *arena, int capacity, Error *err) {
    *arena = (MemoryArena){.regions = calloc((size_t)capacity + 1, sizeof(Region)),
                           .capacity = capacity};
    return arena->regions ? OK : error_no_memory(err);
}

void arena_free(MemoryArena *arena, Backend *be) {
    for (RegionId id = 1; !arena->block && id <= arena->count; id++)
        be->device.release(be, arena->regions[id].data);
    be->device.release(be, arena->block);
    free(arena->regions);
    *arena = (MemoryArena){0};
}

RegionId arena_add(MemoryArena *arena, size_t bytes, int first, int last) {
    if (bytes == 0) return 0;
    assert(arena->count < arena->capacity);
    arena->regions[++arena->count] = (Region){.bytes = bytes, .first = first, .last = last};
    return arena->count;
}

RegionId arena_add_lasting(MemoryArena *arena, size_t bytes) {
    return arena_add(arena, bytes, 0, TIME_END);
}

void arena_keep_until(MemoryArena *arena, RegionId id, int time) {
    if (id && arena->regions[id].last < time) arena->regions[id].last = time;
}

static size_t region_end(const Region *region) {
    return ROUND_UP(region->offset + region->bytes, ALIGNMENT);
}

/* Takes the lowest gap that stays free for the region's whole life, and returns the region's rank
 * among those placed, which are in order of offset. */
static int take_gap(Region *region, Region *const *placed, int count) {
    region->offset = 0;
    for (int i = 0; i < count; i++) {
        const Region *other = placed[i];
        if (other->last < region->first || region->last < other->first) continue;
        if (region_end(region) <= other->offset) break;
        if (region->offset < region_end(other)) region->offset = region_end(other);
    }
    int rank = count;
    while (rank > 0 && placed[rank - 1]->offset > region->offset) rank--;
    return rank;
}

/* Large regions go first, as small ones fill the gaps that they leave. */
static int by_falling_size(const void *a, const void *b) {
    const Region *x = *(Region *const *)a, *y = *(Region *const *)b;
    if (x->bytes != y->bytes) return x->bytes > y->bytes ? -1 : 1;
    return (x > y) - (x < y);
}

Status arena_place(MemoryArena *arena, Error *err) {
    Region **order = calloc((size_t)arena->count + 1, sizeof(Region *));
    if (!order) return error_no_memory(err);
    for (int i = 0; i < arena->count; i++) order[i] = &arena->regions[i + 1];
    qsort(order, (size_t)arena->count, sizeof(Region *), by_falling_size);
    for (int i = 0; i < arena->count; i++) {
        Region *region = order[i];
        const int rank = take_gap(region, order, i);
        for (int j = i; j > rank; j--) order[j] = order[j - 1];
        order[rank] = region;
        if (arena->bytes < region_end(region)) arena->bytes = region_end(region);
    }
    free(order);
    return OK;
}

static void *allocate_cleared(Backend *be, size_t bytes) {
    void *memory = be->device.allocate(be, bytes);
    if (memory) be->device.clear(be, memory, bytes);
    return memory;
}

static bool allocate_regions(MemoryArena *arena, Backend *be, bool separate) {
    if (!separate) arena->block = allocate_cleared(be, arena->bytes);
    if (!separate && !arena->block) return false;
    for (RegionId id = 1; id <= arena->count; id++) {
        Region *region = &arena->regions[id];
        region->data =
            separate ? allocate_cleared(be, region->bytes) : (char *)arena->block + region->offset;
        if (!region->data) return false;
    }
    return true;
}

Status arena_allocate(MemoryArena *arena, Backend *be, bool separate, Error *err) {
    /* Linux grants more than it has and kills the process later, so ask before taking. */
    const size_t available = be->device.available_bytes(be);
    if (arena->bytes <= available && allocate_regions(arena, be, separate)) return OK;
    return error_set(
        err, ERR_MEMORY,
        "%zu MiB of memory are needed, but %s offers %zu MiB; use a smaller batch or net",
        DIV_UP(arena->bytes, MIB), be->description, available / MIB);
}

void *arena_data(const MemoryArena *arena, RegionId id) { return arena->regions[id].data; }
