#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cgroup.h"

void *memory_uncleared(size_t bytes, size_t alignment) {
    const size_t huge_page = 2 * MIB;
    const bool large = bytes >= huge_page;
    void *block = NULL;
    if (bytes > PTRDIFF_MAX) return NULL;
    if (posix_memalign(&block, large ? huge_page : alignment, MAX(bytes, 1)) != 0) return NULL;
    if (large) madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

void *memory_aligned(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) return NULL;
    void *block = memory_uncleared(bytes, CACHE_LINE_BYTES);
    return block ? memset(block, 0, bytes) : NULL;
}

Status array_reserve(void *items_ptr, size_t *capacity, size_t needed, size_t item_size,
                     Error *err) {
    if (needed <= *capacity) return OK;
    const size_t grown = MAX(MAX(needed, *capacity + *capacity / 2), 16);
    size_t bytes = 0;
    if (__builtin_mul_overflow(grown, item_size, &bytes) || bytes > PTRDIFF_MAX)
        return error_no_memory(err);
    void *items = NULL;
    memcpy(&items, items_ptr, sizeof items);
    items = realloc(items, bytes);
    if (!items) return error_no_memory(err);
    memcpy(items_ptr, &items, sizeof items);
    *capacity = grown;
    return OK;
}

uint64_t memory_limit_bytes(void) {
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t group = cgroup_limits("").memory_bytes;
    return MIN(physical, group);
}
