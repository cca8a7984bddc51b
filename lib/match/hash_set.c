#include "match/hash_set.h"

#include <stdlib.h>

Status hash_set_create(HashSet *set, size_t capacity, Error *err) {
    set->slot_count = capacity + capacity / 2 + 1;
    set->slots = calloc(set->slot_count, sizeof *set->slots);
    return set->slots ? OK : error_no_memory(err);
}

void hash_set_free(HashSet *set) { free(set->slots); }

bool hash_set_add(HashSet *set, uint64_t hash) {
    const uint64_t mark = MAX(hash, 1); /* Zero is an empty slot. */
    size_t at = mark % set->slot_count;
    for (; set->slots[at]; at = (at + 1) % set->slot_count)
        if (set->slots[at] == mark) return false;
    set->slots[at] = mark;
    return true;
}
