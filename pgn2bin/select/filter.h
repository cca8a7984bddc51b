/* filter.h: which games the user wants, and which of their positions. */
#pragma once
#include "base/json.h"
#include "base/options.h"
#include "chess/pgn_fields.h"
#include "pgn2bin/select/summary.h"

typedef enum { ELO_OF_BOTH, ELO_OF_EITHER, ELO_OF_WHITE, ELO_OF_BLACK } EloOf;

typedef struct {
    int64_t min_elo, max_elo, min_plies;
    bool has_min_elo, has_max_elo;
    int elo_of;
    const char *speed_list, *since_text, *until_text;
    OptionList players;
    bool no_bots, require_eval, own_moves;
    /* From the texts above, by filter_prepare(). */
    unsigned speeds; /* A bit for each Speed. */
    uint32_t since, until;
} Filter;

/* The command line's filter, and the options that fill it in. */
extern Filter filter_of_options;
extern const Option filter_options[];

MUST_CHECK Status filter_prepare(Filter *filter, Error *err);
json_t *filter_to_json(const Filter *filter);

/* Both give FATE_KEPT, or the reason to leave the game out. */
Fate filter_tags(const Filter *filter, const PgnTags *tags, const GameInfo *info);
Fate filter_game(const Filter *filter, const GameRecord *game);
/* With --own-moves, hides the positions in which someone other than a --player is to move. */
void filter_hide_others(const Filter *filter, const PgnTags *tags, GameRecord *game);

/* Clears the evals that Lichess lists as wrong, and returns how many there were. */
unsigned drop_wrong_evals(const PgnTags *tags, GameRecord *game);
