#include "shard/game_set.h"

#include <stdlib.h>

#include "base/memory.h"
#include "shard/reader.h"

enum { FIRST_CAPACITY = 256 };

/* Zero marks an empty slot. */
static uint64_t key_of(uint64_t hash) { return hash | UINT64_C(1) << 63; }

static uint64_t *find_slot(const GameSet *set, uint64_t key) {
    size_t i = key & (set->capacity - 1);
    while (set->slots[i] && set->slots[i] != key) i = (i + 1) & (set->capacity - 1);
    return &set->slots[i];
}

static Status grow(GameSet *set, Error *err) {
    GameSet larger = {.count = set->count, .capacity = MAX(2 * set->capacity, FIRST_CAPACITY)};
    if (!(larger.slots = memory_aligned(larger.capacity, sizeof *larger.slots)))
        return error_no_memory(err);
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i]) *find_slot(&larger, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
    return OK;
}

Status game_set_add(GameSet *set, uint64_t hash, Error *err) {
    if (2 * set->count >= set->capacity) TRY(grow(set, err));
    uint64_t *slot = find_slot(set, key_of(hash));
    set->count += *slot == 0;
    *slot = key_of(hash);
    return OK;
}

static Status add_all(GameSet *set, ShardReader *reader, Error *err) {
    for (;;) {
        StoredGame game;
        bool found;
        TRY(shard_read_stored(reader, &game, &found, err));
        if (!found) return OK;
        TRY(game_set_add(set, stored_game_hash(&game), err));
    }
}

Status game_set_add_split(GameSet *set, const Dataset *dataset, Split split, Error *err) {
    ShardReader *reader;
    TRY(shard_reader_open(dataset, split, &reader, err));
    const Status status = add_all(set, reader, err);
    shard_reader_close(reader);
    return status;
}

bool game_set_has(const GameSet *set, uint64_t hash) {
    return set->count > 0 && *find_slot(set, key_of(hash)) != 0;
}

void game_set_free(GameSet *set) {
    free(set->slots);
    *set = (GameSet){0};
}
