/* referee.h: plays one game to its end: the rules, the clocks, adjudication and forfeits. */
#pragma once
#include "match/adjudication.h"
#include "match/player.h"

typedef struct {
    Adjudication adjudication;
    int64_t max_moves; /* Drawn after so many moves beyond the opening, unless 0. */
    int64_t time_margin_ms;
    bool chess960;
} Rules;

typedef struct {
    Choice choice;
    double seconds;
} Note;

/* Start from {0}, and set up `game` with the opening. */
typedef struct {
    Game game;
    size_t book_plies;
    Note *notes; /* For each ply after those. */
    size_t note_capacity;
    Outcome outcome;
    bool adjudicated;
    Forfeit forfeit;
    Color culprit;
    char reason[320];
} Scoresheet;

/* players[] is by colour. Fails only by our own fault, or on being stopped. */
MUST_CHECK Status referee_play(const Rules *rules, Player *const players[COLOR_COUNT],
                               uint64_t seed, Scoresheet *sheet, Error *err);
void scoresheet_free(Scoresheet *sheet);
