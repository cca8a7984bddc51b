/* team_ballot.c: what a member of a team sends. Declared in team.h. */
#include <inttypes.h>
#include <sodium.h>

#include "base/log.h"
#include "chain/client/seal.h"
#include "chain/client/team.h"

/* Whoever opens last pays for the count, the move and perhaps the payout, and members open at once,
 * so an estimate cannot know who that will be. */
enum { COUNTING_GAS = 1200000 };

bool team_has_joined(const TeamGame *game) { return game->joined[game->side] & game->own_bit; }

static bool is_own_turn(const TeamGame *game) {
    return game->own_bit && game->record.public_plies % 2 == game->side;
}

bool team_awaits_ballot(const TeamGame *game) {
    return game->stage == TEAM_VOTING && is_own_turn(game) && !(game->cast & game->own_bit);
}

Status team_join(TeamGame *game, Error *err) {
    TRY(team_check_member(game, err));
    TRY(secret_store_renew(game->session, CONTRACT_TEAMS, game->id, &game->secret, err));
    const ContractCall call = {CONTRACT_TEAMS, "join_team(uint256)",
                               ABI_ARGUMENTS(abi_u64(game->id)), game->terms.stake_wei};
    return session_send(game->session, &call, err);
}

Status team_vote(TeamGame *game, Move move, Word intent, Error *err) {
    Session *s = game->session;
    MoveList legal;
    position_legal_moves(game_board(&game->sheet.game), &legal);
    const int index = move_list_find(&legal, move);
    const SealPlace place = {s->options.chain_id,
                             s->deployment.at[CONTRACT_TEAMS],
                             game->id,
                             game->record.public_plies,
                             game->record.board,
                             s->account.address,
                             legal.count};
    Word r;
    Coordinates ballot;
    Ring ring;
    TRY(secret_store_find_or_make(s, CONTRACT_TEAMS, game->id, &game->secret, err));
    game_secret_blinding(&game->secret, place.ply, place.board, index, &r);
    const Status status = seal_ballot(&place, &r, index, &ballot, &ring, err);
    sodium_memzero(&r, sizeof r);
    TRY(status);
    const ContractCall call = {
        CONTRACT_TEAMS, "cast_ballot(uint256,uint256,uint256[2],uint256[])",
        ABI_ARGUMENTS(abi_u64(game->id), abi_u64(place.ply), abi_fixed(&ballot, sizeof ballot),
                      abi_array(&ring.first_challenge, ring_words(legal.count))),
        game->terms.deposit_wei, intent};
    return session_send(s, &call, err);
}

static Status read_own_ballot(TeamGame *game, Coordinates *ballot, Error *err) {
    AbiReader r;
    const ContractCall call = {
        CONTRACT_TEAMS, "ballot_of(uint256,address)",
        ABI_ARGUMENTS(abi_u64(game->id), abi_address(game->session->account.address))};
    TRY(session_view(game->session, &call, &r, err));
    abi_read_fixed(&r, ballot, sizeof *ballot);
    return session_check_reader(&r, "ballot_of", err);
}

static Status try_to_open(TeamGame *game, bool *opened, Error *err) {
    const uint32_t ply = game->record.public_plies;
    Coordinates ballot;
    Word r;
    TRY(team_update_sheet(game, err));
    TRY(secret_store_find(game->session, CONTRACT_TEAMS, game->id, NULL, NULL, &game->secret, err));
    TRY(read_own_ballot(game, &ballot, err));
    const int index =
        game_secret_find_own(&game->secret, &ballot, ply, game_board(&game->sheet.game), &r);
    const ContractCall call = {CONTRACT_TEAMS, "open_ballot(uint256,uint256,uint256,uint256)",
                               ABI_ARGUMENTS(abi_u64(game->id), abi_u64(ply),
                                             abi_fixed(&r, sizeof r), abi_u64((uint64_t)index)),
                               .spare_gas = COUNTING_GAS};
    const Status status =
        index >= 0 ? session_try(game->session, &call, opened, err)
                   : error_set(err, ERR_FORMAT, "the saved secret does not open the ballot");
    sodium_memzero(&r, sizeof r);
    return status;
}

static Status choose_and_vote(TeamGame *game, Error *err) {
    const uint32_t ply = game->record.public_plies;
    Move move;
    TRY(team_update_sheet(game, err));
    TRY(chooser_pick(game->chooser, &game->sheet.game, chooser_free_draw(game->chooser, ply),
                     blocks_time_left_s(game->session, game->vote_deadline_s), &move, err));
    TRY(team_vote(game, move, (Word){0}, err));
    log_info("Team game %" PRIu64 ": voted at ply %u", game->id, ply);
    return OK;
}

static Status do_duties(TeamGame *game, bool *acted, Error *err) {
    Session *s = game->session;
    const bool owes_opening = is_own_turn(game) && (game->cast & ~game->opened & game->own_bit);
    const bool awaits_close = owes_opening && game->stage == TEAM_VOTING;
    TRY(blocks_wake(s, awaits_close ? game->vote_deadline_s : game->deadline_s, game->terms.open_s,
                    acted, err));
    if (*acted) return OK;
    if (owes_opening && (game->stage == TEAM_OPENING || blocks_are_past(s, game->vote_deadline_s)))
        TRY(try_to_open(game, acted, err));
    if (*acted || !blocks_are_past(s, game->deadline_s)) return OK;
    const ContractCall call = {
        CONTRACT_TEAMS, "close_stage(uint256,uint256)",
        ABI_ARGUMENTS(abi_u64(game->id), abi_u64(game->record.public_plies))};
    return session_try(s, &call, acted, err);
}

Status team_step(void *subject, DriveStep *step, Error *err) {
    TeamGame *game = subject;
    bool acted = false;
    TRY(team_refresh(game, err));
    if (game->stage != TEAM_OVER) TRY(do_duties(game, &acted, err));
    *step = game->stage == TEAM_OVER ? STEP_DONE : acted ? STEP_ACTED : STEP_WAITING;
    if (*step != STEP_WAITING || !game->chooser || !team_awaits_ballot(game) ||
        chooser_gives_up(game->chooser, game->record.public_plies))
        return OK;
    const Status status = choose_and_vote(game, err);
    /* A missed vote is no reason to miss the next. */
    if (status == ERR_REFUSED && blocks_are_past(game->session, game->vote_deadline_s)) return OK;
    *step = STEP_ACTED;
    return status;
}
