#include "pgn2bin/select/split.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"
#include "shard/manifest.h"

static bool was_split_by_player(const Dataset *dataset) {
    const char *by = json_string_value(
        json_object_get(json_object_get(dataset_manifest(dataset), "origin"), "split_by"));
    return by && strcmp(by, "player") == 0;
}

Status splitter_open(Splitter *splitter, Dataset *const *datasets, int count, Error *err) {
    /* A game needs both its players on one side, so the odds of a game are those of a player
     * squared. */
    const double val = sqrt(splitter->val_fraction), train = sqrt(1 - splitter->val_fraction);
    splitter->player_share = val / (val + train);
    if (splitter->is_afresh) return OK;
    uint64_t train_games = 0;
    for (int i = 0; i < count; i++) {
        train_games += dataset_counts(datasets[i], SPLIT_TRAIN).games;
        if (was_split_by_player(datasets[i])) splitter->by = SPLIT_BY_PLAYER;
    }
    for (int i = 0; i < count && train_games > 0; i++)
        TRY(game_set_add_split(&splitter->watched, datasets[i], SPLIT_VAL, err));
    return OK;
}

void splitter_close(Splitter *splitter) {
    game_set_free(&splitter->watched);
    for (int i = 0; i < 2; i++) game_set_free(&splitter->placed[i]);
}

static Split draw(const Splitter *splitter, uint64_t key, double share) {
    Rng rng = rng_seeded(splitter->seed, key);
    return rng_uniform(&rng) < share ? SPLIT_VAL : SPLIT_TRAIN;
}

static Fate place_by_players(const Splitter *splitter, const uint32_t players[COLOR_COUNT],
                             Split *split) {
    if (players[WHITE] == PLAYER_UNKNOWN || players[BLACK] == PLAYER_UNKNOWN) return FATE_UNNAMED;
    *split = draw(splitter, players[WHITE], splitter->player_share);
    return *split == draw(splitter, players[BLACK], splitter->player_share) ? FATE_KEPT
                                                                            : FATE_ACROSS_SPLITS;
}

Status splitter_place(Splitter *splitter, const StoredGame *game, uint64_t hash, Split *split,
                      Fate *fate, Error *err) {
    if (splitter->is_afresh && splitter->by == SPLIT_BY_PLAYER)
        *fate = place_by_players(splitter, game->info.players, split);
    else if (splitter->is_afresh)
        *split = draw(splitter, game_key(game, hash), splitter->val_fraction);
    if (!game_set_has(&splitter->watched, hash)) return OK;
    /* Excerpts of different games may well be alike. */
    const uint64_t key = game->info.is_excerpt ? hash ^ game_id_hash(&game->id) : hash;
    if (!game_set_has(&splitter->placed[!*split], key))
        return game_set_add(&splitter->placed[*split], key, err);
    /* Moving it would take its players across. */
    if (splitter->by == SPLIT_BY_PLAYER) *fate = FATE_DUPLICATE;
    *split = (Split) !*split;
    return OK;
}
