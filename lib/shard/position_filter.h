/* position_filter.h: the one test of which positions of a game are wanted, for converting, training
 * and evaluating alike. The others are hidden: replayed as history, but never delivered. */
#pragma once
#include "base/json.h"
#include "base/options.h"
#include "shard/game.h"

/* Zeroed, it keeps everything. */
typedef struct {
    int64_t skip_plies;  /* By the move number. A lone position at move 1 has none, and passes. */
    int64_t min_clock_s; /* Hides the game from the first move that leaves its player less. */
    int64_t max_eval_cp; /* Hides larger evals and mates; a position with no eval passes. */
    bool has_max_eval;
    bool quiet;               /* Only where position_is_quiet(). */
    int64_t min_elo, max_elo; /* The mover's. An unknown rating fails either bound. */
    bool has_min_elo, has_max_elo;
} PositionFilter;

/* Rows of an option table that fill in *(to). */
// clang-format off
#define POSITION_FILTER_OPTIONS(to)                                                               \
    {"skip-plies", 0, "N", "Leave out each game's first N plies",                                 \
     OPTION_INT(&(to)->skip_plies, 0, RECORD_MAX_PLIES)},                                         \
    {"min-clock", 0, "SECONDS", "Leave out a game from the first move that leaves a player less", \
     OPTION_INT(&(to)->min_clock_s, 0, CLOCK_UNKNOWN - 1)},                                       \
    {"max-eval", 0, "CP", "Leave out positions with a larger eval or a mate",                     \
     OPTION_INT(&(to)->max_eval_cp, 0, EVAL_MAX_CP), .given = &(to)->has_max_eval},               \
    {"quiet", 0, NULL, "Leave out positions with a check, a capture or a promotion",              \
     OPTION_FLAG(&(to)->quiet)}
#define MOVER_ELO_OPTIONS(to)                                                            \
    {"min-elo", 0, "N", "Lowest rating of the mover; an unknown rating fails any bound", \
     OPTION_INT(&(to)->min_elo, 0, 65535), .given = &(to)->has_min_elo},                 \
    {"max-elo", 0, "N", "Highest rating of the mover",                                   \
     OPTION_INT(&(to)->max_elo, 0, 65535), .given = &(to)->has_max_elo}
// clang-format on

static inline bool position_filter_is_on(const PositionFilter *filter) {
    return filter->skip_plies || filter->min_clock_s || filter->has_max_eval || filter->quiet ||
           filter->has_min_elo || filter->has_max_elo;
}

/* Hides what is not wanted, by pointing game->hidden at `hidden`, which has room for the game's
 * positions and may be that array already. Returns how many positions are left. */
size_t position_filter_apply(const PositionFilter *filter, StoredGame *game, uint8_t *hidden);
/* Adds a key to the object for each test that is on. */
void position_filter_describe(const PositionFilter *filter, json_t *object);
