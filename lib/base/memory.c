#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/parse.h"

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

static bool read_first_line(const char *path, char *line, int capacity) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    const bool found = fgets(line, capacity, file) != NULL;
    fclose(file);
    if (found) line[strcspn(line, "\n")] = '\0';
    return found;
}

/* An absent file and the word "max" both mean no limit. */
static uint64_t read_limit(const char *path) {
    char line[32];
    uint64_t limit = 0;
    return read_first_line(path, line, sizeof line) && parse_u64(line, &limit) ? limit : UINT64_MAX;
}

/* The tightest limit from this process's version 2 group up to the root. */
static uint64_t group_limit(void) {
    char group[512];
    if (!read_first_line("/proc/self/cgroup", group, sizeof group) || strncmp(group, "0::", 3) != 0)
        return read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    uint64_t limit = UINT64_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[600];
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + 3);
        const uint64_t here = read_limit(path);
        limit = MIN(limit, here);
    }
    return limit;
}

uint64_t memory_limit_bytes(void) {
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t group = group_limit();
    return MIN(physical, group);
}
