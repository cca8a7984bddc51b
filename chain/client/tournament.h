/* tournament.h: round robins, which the contract `Tournaments` arranges in `Games`. */
#pragma once
#include "chain/client/duty.h"

enum {
    TOURNAMENT_MAX_SEATS = 16,
    TOURNAMENT_MAX_CYCLES = 4,
    TOURNAMENT_MAX_GAMES =
        TOURNAMENT_MAX_CYCLES * TOURNAMENT_MAX_SEATS * (TOURNAMENT_MAX_SEATS - 1) / 2,
    PRIZE_PLACES = 4,
    PRIZE_WHOLE = 10000,
};

typedef struct {
    Word entry_fee_wei;
    uint32_t entry_s;
    int seats, cycles;
    int prizes[PRIZE_PLACES]; /* They add up to PRIZE_WHOLE. */
} TournamentFormat;

typedef enum {
    TOURNAMENT_ENTERING = 1,
    TOURNAMENT_RUNNING,
    TOURNAMENT_FINISHED,
    TOURNAMENT_CALLED_OFF,
} TournamentStage;

typedef struct {
    uint64_t id;
    TournamentFormat format;
    Terms terms;
    TournamentStage stage;
    int round, rounds;
    uint64_t entry_deadline_s;
    Word pool_wei;
    size_t player_count, game_count;
    Address players[TOURNAMENT_MAX_SEATS];
    uint64_t half_points[TOURNAMENT_MAX_SEATS];
    uint64_t games[TOURNAMENT_MAX_GAMES];
} Tournament;

MUST_CHECK Status tournament_create(Session *s, const TournamentFormat *format, const Terms *terms,
                                    Word added_prize_wei, uint64_t *id, Error *err);
/* Reads the session's tip too. */
MUST_CHECK Status tournament_read(Session *s, uint64_t id, Tournament *t, Error *err);
MUST_CHECK Status tournament_enter(Session *s, const Tournament *t, Error *err);
json_t *tournament_json(const Tournament *t);

/* With a chooser: plays each of the account's games, to the tournament's end. Without: does what is
 * due now, in anyone's games, and starts the next round if it can. */
MUST_CHECK Status tournament_drive(Session *s, uint64_t id, Chooser *chooser, Error *err);
