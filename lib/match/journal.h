/* journal.h: the finished games of a match, a line each, from which it resumes (docs/eval.md). */
#pragma once
#include <jansson.h>

#include "match/player.h"

enum { JOURNAL_VERSION = 1 };

typedef struct {
    int64_t number;  /* From 0. The first player has White in the even ones. */
    int half_points; /* The first player's. */
    int64_t plies;   /* Beyond the opening. */
    Forfeit forfeit;
    int culprit; /* Of a forfeit: 0 for the first player, 1 for the second. */
    const char *reason;
    const char *pgn;
} FinishedGame;

typedef struct MatchJournal MatchJournal;

typedef struct {
    const char *path;
    /* An object of all that decides the games. A journal begun under other settings is refused with
     * the first key that differs, or with `replace` begun again. */
    const json_t *settings;
    bool replace;
    /* Gets each game of an earlier run, which lasts for the call. */
    Status (*on_game)(void *context, const FinishedGame *game, Error *err);
    void *context;
} JournalOptions;

/* A line cut short or damaged is passed over: its game is not finished. A new journal is written
 * only with its first game, so a player that cannot play neither ties the folder nor empties it. */
MUST_CHECK Status journal_open(const JournalOptions *options, MatchJournal **out, Error *err);
MUST_CHECK Status journal_add(MatchJournal *journal, const FinishedGame *game, Error *err);
void journal_close(MatchJournal *journal); /* Accepts NULL. */
