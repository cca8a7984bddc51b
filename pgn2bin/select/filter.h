/* filter.h: which games the user wants, and which of their positions. */
#pragma once
#include "base/json.h"
#include "base/options.h"
#include "pgn2bin/select/summary.h"
#include "shard/position_filter.h"

typedef enum { ELO_OF_BOTH, ELO_OF_EITHER, ELO_OF_WHITE, ELO_OF_BLACK } EloOf;
extern const char *const elo_of_names[];

/* It keeps everything when zeroed with a `sample` of 1. */
typedef struct {
    int64_t min_elo, max_elo, min_plies;
    bool has_min_elo, has_max_elo;
    int elo_of;
    const char *speed_list, *since_text, *until_text;
    OptionList players;
    bool no_bots, require_eval, own_moves;
    double sample;
    PositionFilter positions;
    /* By filter_prepare(). */
    unsigned speeds; /* A bit for each Speed. */
    uint32_t since, until;
    uint32_t player_hashes[OPTION_LIST_CAP];
    uint64_t seed;
} Filter;

/* Rows of an option table that fill in *(to), all but its `positions`. */
// clang-format off
#define FILTER_OPTIONS(to)                                                                       \
    {"min-elo", 0, "N", "Lowest rating to keep; an unknown rating fails any bound",              \
     OPTION_INT(&(to)->min_elo, 0, 65535), .given = &(to)->has_min_elo},                         \
    {"max-elo", 0, "N", "Highest rating to keep",                                                \
     OPTION_INT(&(to)->max_elo, 0, 65535), .given = &(to)->has_max_elo},                         \
    {"elo-of", 0, NULL, "Whose rating the bounds apply to (default both)",                       \
     OPTION_CHOICE(&(to)->elo_of, elo_of_names)},                                                \
    {"speed", 0, "LIST", "Any of ultrabullet,bullet,blitz,rapid,classical,correspondence",       \
     OPTION_TEXT(&(to)->speed_list)},                                                            \
    {"since", 0, "DATE", "First day to keep: 2024, 2024-03 or 2024-03-09",                       \
     OPTION_TEXT(&(to)->since_text)},                                                            \
    {"until", 0, "DATE", "Last day, month or year to keep", OPTION_TEXT(&(to)->until_text)},     \
    {"player", 0, "NAME", "Only this player's games, in any letter case; may be repeated",       \
     OPTION_LIST(&(to)->players)},                                                               \
    {"own-moves", 0, NULL, "With --player, only the positions in which that player moves",       \
     OPTION_FLAG(&(to)->own_moves)},                                                             \
    {"no-bots", 0, NULL, "Leave out games in which a program plays", OPTION_FLAG(&(to)->no_bots)}, \
    {"require-eval", 0, NULL, "Only games that have evals", OPTION_FLAG(&(to)->require_eval)},   \
    {"min-plies", 0, "N", "Only games of at least this many plies",                              \
     OPTION_INT(&(to)->min_plies, 0, RECORD_MAX_PLIES)},                                         \
    {"sample", 0, "F", "Keep this share of the games, by a seeded hash",                         \
     OPTION_REAL(&(to)->sample, 0, 1)}
// clang-format on

MUST_CHECK Status filter_prepare(Filter *filter, uint64_t seed, Error *err);
json_t *filter_to_json(const Filter *filter);

bool filter_ratings_fit(const Filter *filter, const GameInfo *info);
/* Both give FATE_KEPT, or the reason to leave the game out. The first needs no moves. */
Fate filter_info(const Filter *filter, const GameInfo *info);
/* Includes the first. It hides positions, as position_filter_apply() does. */
Fate filter_game(const Filter *filter, StoredGame *game, uint64_t hash, uint8_t *hidden);
