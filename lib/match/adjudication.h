/* adjudication.h: ending a game early, by its players' scores. */
#pragma once
#include "match/player.h"

/* A zero count switches its rule off. */
typedef struct {
    /* Drawn once both players have scored draw_moves moves in a row within draw_cp of level, from
     * move draw_from on. */
    int64_t draw_from, draw_moves, draw_cp;
    /* Won once both have agreed for resign_moves moves in a row on a lead of resign_cp. */
    int64_t resign_moves, resign_cp;
} Adjudication;

/* --draw and --resign, for a command's table of options. */
#define ADJUDICATION_OPTIONS(draw_text, resign_text)                                               \
    {"draw", 0, "FROM,MOVES,CP", "From move FROM, draw after MOVES moves each within CP of level", \
     OPTION_TEXT(draw_text)},                                                                      \
    {                                                                                              \
        "resign", 0, "MOVES,CP", "End a game after MOVES moves each that see a lead of CP",        \
            OPTION_TEXT(resign_text)                                                               \
    }

/* From those options' values, either of which may be NULL. */
MUST_CHECK Status adjudication_parse(const char *draw, const char *resign, Adjudication *out,
                                     Error *err);

/* A game's latest scores. Start from {0}. */
typedef struct {
    int64_t level_plies, leading_plies[COLOR_COUNT];
} ScoreRuns;

/* Takes in the choice that the mover made on that board. */
void adjudication_count(ScoreRuns *runs, const Adjudication *rules, const Board *board,
                        const Choice *choice);
/* OUTCOME_UNKNOWN while the game should go on. */
Outcome adjudication_outcome(const ScoreRuns *runs, const Adjudication *rules);
