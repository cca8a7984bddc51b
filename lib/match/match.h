/* match.h: a match between two entrants, in pairs of games with the colours swapped.
 *
 * Games finish in any order but count in the order of their numbers, so that the result, the point
 * at which an SPRT stops and the PGN do not depend on the concurrency. A pair that repeats
 * an earlier one, move for move, is no new evidence and does not count. */
#pragma once
#include "match/arena.h"
#include "match/book.h"
#include "match/journal.h"
#include "match/referee.h"
#include "match/stats.h"

enum {
    MATCH_MAX_GAMES = 10000000,
    MATCH_MAX_REPEATS = 16, /* So many repeated pairs in a row end a match. */
};

/* From the first entrant's side. */
typedef struct {
    Outcomes games;
    Outcomes
        pairs; /* Give this to stats_estimate. The last of an odd number of games is not in it. */
    int64_t forfeits[2][FORFEIT_COUNT]; /* By the entrant at fault. */
    double llr;                         /* With an SPRT. */
    Verdict verdict;
    int64_t repeated; /* Games that were left out as repeats. */
    bool exhausted;   /* It stopped because nothing new came. */
    int64_t finished; /* Games, also those that do not count yet. */
    int64_t resumed;  /* Those of them that came from the journal. */
    int64_t plies;    /* Played by this call. */
} MatchResult;

/* Called one at a time, from any thread. Either may be NULL. */
typedef struct {
    /* Each game once it counts, resumed ones too. A failure ends the match. */
    Status (*on_game)(void *context, const FinishedGame *game, const MatchResult *so_far,
                      Error *err);
    void (*on_progress)(void *context, const MatchResult *so_far);
    void *context;
} MatchObserver;

/* Only the entrants and `games` need to be given. */
typedef struct {
    const Entrant *first, *second;
    int64_t games;
    const Book *book; /* NULL: the built-in one. */
    uint64_t seed;
    Rules rules;
    const Sprt *sprt; /* Stops the match at a verdict. */
    PlayOptions play_options;
    const char *journal_path;
    bool replace_journal; /* If it belongs to another match. */
    MatchObserver observer;
} Match;

/* A cancelled match succeeds, with fewer games than were asked for. */
MUST_CHECK Status match_play(const Match *match, MatchResult *result, Error *err);
