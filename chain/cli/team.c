/* team.c: the commands `chain team-*`. */
#include "chain/client/team.h"

#include <inttypes.h>

#include "chain/cli/commands.h"
#include "chain/cli/flags.h"
#include "engine/core/move_input.h"

static struct {
    OptionList members[COLOR_COUNT];
    const char *stake, *deposit;
    double join_s, vote_s, open_s;
} flags = {.join_s = 86400, .vote_s = 600, .open_s = 600};

typedef Status (*Action)(ChainJob *job, TeamGame *game, Error *err);
static Action action; /* The running command's. NULL only reports. */

static Status act(ChainJob *job, Error *err) {
    TeamGame game = {&job->session, job->id};
    Status status = action ? action(job, &game, err) : OK;
    if (status == OK) status = team_refresh(&game, err);
    if (status == OK) status = team_json(&game, &job->report, err);
    team_close(&game);
    return status;
}

static Status run(Invocation *call, SessionUse use, Action chosen, Error *err) {
    action = chosen;
    return frame_run(call, use, act, err);
}

static Status read_team(Color side, Team *team, Error *err) {
    const OptionList *list = &flags.members[side];
    if (list->count > TEAM_MAX_MEMBERS)
        return error_set(err, ERR_USAGE, "a team has at most %d members", TEAM_MAX_MEMBERS);
    team->count = list->count;
    for (size_t i = 0; i < list->count; i++)
        TRY(frame_address(position_side_name(side), list->items[i], &team->members[i], err));
    return OK;
}

static Status make_game(ChainJob *job, TeamGame *game, Error *err) {
    TeamTerms terms;
    Team teams[COLOR_COUNT];
    TRY(frame_ether("stake", flags.stake, &terms.stake_wei, err));
    TRY(frame_ether("deposit", flags.deposit, &terms.deposit_wei, err));
    TRY(frame_period("join-time", flags.join_s, 1, &terms.join_s, err));
    TRY(frame_period("vote-time", flags.vote_s, 1, &terms.vote_s, err));
    TRY(frame_period("open-time", flags.open_s, 1, &terms.open_s, err));
    TRY(read_team(WHITE, &teams[WHITE], err));
    TRY(read_team(BLACK, &teams[BLACK], err));
    return team_create(&job->session, &terms, teams, &game->id, err);
}

static Status run_create(Invocation *call, Error *err) {
    return run(call, SESSION_SENDS, make_game, err);
}

const Command command_chain_team_create = {
    .name = "chain team-create",
    .synopsis = "--white ADDRESS... --black ADDRESS...",
    .summary = "Set up a game between two teams that vote on their moves, and print its id",
    .example = "plykiln-engine chain team-create --white $A --white $B --black $C --stake 0.1",
    .options =
        (const Option[]){
            {"white", 0, "ADDRESS", "A member; may be repeated. Earlier members win tied votes",
             OPTION_LIST(&flags.members[WHITE]), .required = true},
            {"black", 0, "ADDRESS", "The same for Black", OPTION_LIST(&flags.members[BLACK]),
             .required = true},
            {"stake", 0, "ETHER", "What each member stakes (default 0)", OPTION_TEXT(&flags.stake)},
            {"deposit", 0, "ETHER", "Paid with each ballot, and lost if it is not opened",
             OPTION_TEXT(&flags.deposit)},
            {"join-time", 0, "TIME", "For all to join (default 1d)",
             OPTION_DURATION(&flags.join_s)},
            {"vote-time", 0, "TIME", "For each vote (default 10m)", OPTION_DURATION(&flags.vote_s)},
            {"open-time", 0, "TIME", "To open its ballots (default 10m)",
             OPTION_DURATION(&flags.open_s)},
            {0}},
    .shared_options = frame_options,
    .refuses_seed = true,
    .run = run_create,
};

static Status pay_stake(ChainJob *job, TeamGame *game, Error *err) {
    TRY(session_settle(&job->session, err));
    TRY(team_refresh(game, err));
    if (team_has_joined(game)) return OK;
    Word price_wei = game->terms.stake_wei;
    if (!word_add_multiple(&price_wei, game->terms.deposit_wei, 1))
        return error_set(err, ERR_LIMIT, "the game's stake is out of range");
    TRY(frame_check_offer(price_wei, MIN(game->terms.vote_s, game->terms.open_s), err));
    return team_join(game, err);
}

static Status run_join(Invocation *call, Error *err) {
    return run(call, SESSION_SENDS, pay_stake, err);
}

const Command command_chain_team_join = {
    .name = "chain team-join",
    .synopsis = "GAME",
    .summary = "Take your place in a team, paying the stake",
    .example = "plykiln-engine chain team-join 1 --keys bob",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_join,
};

static Status cast_ballot(ChainJob *job, TeamGame *game, Error *err) {
    Word intent;
    bool is_sent;
    TRY(frame_recover_move(job, CONTRACT_TEAMS, &intent, &is_sent, err));
    if (is_sent) return OK;
    TRY(team_refresh(game, err));
    TRY(team_check_member(game, err));
    if (!team_awaits_ballot(game))
        return error_set(err, ERR_FORMAT, "team game %" PRIu64 " is not waiting for your ballot",
                         game->id);
    const char *text = job->call->operands[1];
    Move move;
    TRY(team_update_sheet(game, err));
    TRY(move_input_read(game_board(&game->sheet.game), text, strlen(text), &move, err));
    return team_vote(game, move, intent, err);
}

static Status run_vote(Invocation *call, Error *err) {
    return run(call, SESSION_SENDS, cast_ballot, err);
}

const Command command_chain_team_vote = {
    .name = "chain team-vote",
    .synopsis = "GAME MOVE",
    .summary = "Cast a sealed ballot for a move",
    .details = "When the vote has closed, open the ballot with `chain team-claim`.",
    .example = "plykiln-engine chain team-vote 1 Nf3 --keys bob",
    .shared_options = frame_options,
    .min_operands = 2,
    .max_operands = 2,
    .refuses_seed = true,
    .run = run_vote,
};

static Status play_game(ChainJob *job, TeamGame *game, Error *err) {
    Chooser chooser;
    Status status = flags_open_chooser(job->call, &chooser, err);
    if (status == OK) status = pay_stake(job, game, err);
    game->chooser = &chooser;
    if (status == OK) status = drive_to_the_end(&job->session, team_step, game, err);
    game->chooser = NULL;
    chooser_close(&chooser);
    return status;
}

static Status run_play(Invocation *call, Error *err) {
    return run(call, SESSION_SENDS, play_game, err);
}

const Command command_chain_team_play = {
    .name = "chain team-play",
    .synopsis = "GAME [--net NET | --fhe URL]",
    .summary = "Vote with a net until the game ends, joining first if need be",
    .details = "If it is stopped, the same command carries on.",
    .example = "plykiln-engine chain team-play 1 --keys bob --net human",
    .options = (const Option[]){PLAY_OPTIONS, {0}},
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_play,
};

static Status run_status(Invocation *call, Error *err) {
    return run(call, SESSION_READS, NULL, err);
}

const Command command_chain_team_status = {
    .name = "chain team-status",
    .synopsis = "GAME",
    .summary = "Show a team game, and who has voted",
    .example = "plykiln-engine chain team-status 1",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_status,
};

static Status do_duties(ChainJob *job, TeamGame *game, Error *err) {
    return drive_while_due(&job->session, team_step, game, err);
}

static Status run_claim(Invocation *call, Error *err) {
    return run(call, SESSION_SENDS, do_duties, err);
}

const Command command_chain_team_claim = {
    .name = "chain team-claim",
    .synopsis = "GAME",
    .summary = "Open your ballot if the vote has closed, and close a stage whose time is up",
    .example = "plykiln-engine chain team-claim 1 --keys bob",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_claim,
};
