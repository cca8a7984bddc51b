/* game_set.h: a set of games, each known by its stored_game_hash(). 16 to 32 bytes a game. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "shard/dataset.h"

/* Start from {0}. */
typedef struct {
    uint64_t *slots;
    size_t count, capacity;
} GameSet;

MUST_CHECK Status game_set_add(GameSet *set, uint64_t hash, Error *err);
/* Every game of the split. It replays none. */
MUST_CHECK Status game_set_add_split(GameSet *set, const Dataset *dataset, Split split, Error *err);
bool game_set_has(const GameSet *set, uint64_t hash);
void game_set_free(GameSet *set);
