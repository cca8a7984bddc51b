/* hash_set.h: remembers 64-bit hashes, to tell openings and games that have come before. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint64_t *slots;
    size_t slot_count;
} HashSet;

/* With room for `capacity` hashes, and no more may be added. */
MUST_CHECK Status hash_set_create(HashSet *set, size_t capacity, Error *err);
void hash_set_free(HashSet *set);
/* False if it was there already. */
bool hash_set_add(HashSet *set, uint64_t hash);
