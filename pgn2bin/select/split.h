/* split.h: which split each game goes to. */
#pragma once
#include "pgn2bin/select/summary.h"
#include "shard/game.h"
#include "shard/game_set.h"

typedef enum { SPLIT_BY_GAME, SPLIT_BY_PLAYER } SplitBy;

/* Fill in the first four fields, zero the rest, and call splitter_open(). */
typedef struct {
    bool is_afresh; /* If not, games keep their splits, and copies follow the first. */
    SplitBy by;
    double val_fraction;
    uint64_t seed;
    double player_share;
    GameSet watched; /* The games that some data set has in validation. */
    GameSet placed[2];
} Splitter;

/* Of the data sets, any may be NULL. */
MUST_CHECK Status splitter_open(Splitter *splitter, Dataset *const *datasets, int count,
                                Error *err);
void splitter_close(Splitter *splitter);
/* *split comes as the one that the game had. *fate stays FATE_KEPT unless it fits neither. */
MUST_CHECK Status splitter_place(Splitter *splitter, const StoredGame *game, uint64_t hash,
                                 Split *split, Fate *fate, Error *err);

/* What chance goes by, so that copies of a game, and the excerpts of one, fare alike. */
static inline uint64_t game_key(const StoredGame *game, uint64_t hash) {
    return game->info.is_excerpt ? game_id_hash(&game->id) : hash;
}
