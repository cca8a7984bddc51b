/* team.h: an account's view of a team game, whose moves are decided by sealed ballots. */
#pragma once
#include "chain/client/blocks.h"
#include "chain/client/chooser.h"
#include "chain/client/drive.h"
#include "chain/client/score_sheet.h"
#include "chain/client/secret_store.h"

enum { TEAM_MAX_MEMBERS = 16 };

typedef struct {
    Word stake_wei, deposit_wei;
    uint32_t join_s, vote_s, open_s;
} TeamTerms;

typedef struct {
    Address members[TEAM_MAX_MEMBERS];
    size_t count;
} Team;

typedef enum { TEAM_JOINING = 1, TEAM_VOTING, TEAM_OPENING, TEAM_OVER } TeamStage;

/* Start from `TeamGame game = {session, id}`. */
typedef struct {
    Session *session;
    uint64_t id;
    Chooser *chooser; /* For team_step. NULL casts no ballots. */

    PublicRecord record;
    TeamTerms terms;
    TeamStage stage;
    uint64_t vote_deadline_s, deadline_s;
    Team teams[COLOR_COUNT];
    unsigned joined[COLOR_COUNT], cast, opened; /* A bit for each member. */
    Color side;                                 /* The account's. */
    unsigned own_bit;                           /* 0 if it is in neither team. */

    ScoreSheet sheet;
    GameSecret secret;
} TeamGame;

MUST_CHECK Status team_create(Session *s, const TeamTerms *terms, const Team teams[COLOR_COUNT],
                              uint64_t *id, Error *err);
void team_close(TeamGame *game);
/* Reads the state. Everything below goes by the last reading. */
MUST_CHECK Status team_refresh(TeamGame *game, Error *err);
MUST_CHECK Status team_update_sheet(TeamGame *game, Error *err);
MUST_CHECK Status team_check_member(const TeamGame *game, Error *err);
MUST_CHECK Status team_json(TeamGame *game, json_t **out, Error *err);

MUST_CHECK Status team_join(TeamGame *game, Error *err);
bool team_has_joined(const TeamGame *game);
bool team_awaits_ballot(const TeamGame *game);
/* A legal move on the sheet's board. */
MUST_CHECK Status team_vote(TeamGame *game, Move move, Word intent, Error *err);
/* A Stepper: votes, opens the ballot and closes stages whose time is up. */
MUST_CHECK Status team_step(void *game, DriveStep *step, Error *err);
