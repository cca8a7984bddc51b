#include "chain/client/team.h"

#include <inttypes.h>

#define TEAM_TERMS_TYPE "(uint96,uint96,uint32,uint32,uint32)"

Status team_create(Session *s, const TeamTerms *terms, const Team teams[COLOR_COUNT], uint64_t *id,
                   Error *err) {
    const Word words[] = {terms->stake_wei, terms->deposit_wei, word_from_u64(terms->join_s),
                          word_from_u64(terms->vote_s), word_from_u64(terms->open_s)};
    Word members[COLOR_COUNT][TEAM_MAX_MEMBERS];
    for (int side = WHITE; side <= BLACK; side++)
        for (size_t i = 0; i < teams[side].count; i++)
            members[side][i] = word_from_address(teams[side].members[i]);
    const AbiValue request[] = {abi_fixed(words, sizeof words),
                                abi_array(members[WHITE], teams[WHITE].count),
                                abi_array(members[BLACK], teams[BLACK].count)};
    Creation creation;
    const Status status = creation_begin(
        s, CONTRACT_TEAMS, (AbiArguments){request, COUNT_OF(request)}, &creation, err);
    const ContractCall call = {
        CONTRACT_TEAMS, "create_team_game(bytes32," TEAM_TERMS_TYPE ",address[],address[])",
        ABI_ARGUMENTS(abi_word(creation.tag), request[0], request[1], request[2])};
    return creation_complete(s, &creation, status, &call, id, err);
}

void team_close(TeamGame *game) {
    game_free(&game->sheet.game);
    game_secret_free(&game->secret);
}

static void read_fields(AbiReader *r, TeamGame *game) {
    game->terms.stake_wei = abi_read_word(r);
    game->terms.deposit_wei = abi_read_word(r);
    game->terms.join_s = (uint32_t)abi_read_u64(r, UINT32_MAX);
    game->terms.vote_s = (uint32_t)abi_read_u64(r, UINT32_MAX);
    game->terms.open_s = (uint32_t)abi_read_u64(r, UINT32_MAX);
    game->stage = (TeamStage)abi_read_u64(r, TEAM_OVER);
    game->record.id = game->id;
    game->record.result = (ChainResult)abi_read_u64(r, RESULT_VOID);
    game->record.ending = (int)abi_read_u64(r, ENDING_LAST);
    game->record.public_plies = (uint32_t)abi_read_u64(r, UINT16_MAX);
    game->record.board = abi_read_word(r);
    abi_read_word(r); /* The halfmove clock. */
    game->vote_deadline_s = abi_read_u64(r, INT64_MAX);
    game->deadline_s = abi_read_u64(r, INT64_MAX);
    game->joined[WHITE] = (unsigned)abi_read_u64(r, UINT16_MAX);
    game->joined[BLACK] = (unsigned)abi_read_u64(r, UINT16_MAX);
    game->cast = (unsigned)abi_read_u64(r, UINT16_MAX);
    game->opened = (unsigned)abi_read_u64(r, UINT16_MAX);
    game->record.created_block = abi_read_u64(r, INT64_MAX);
    r->failed |= game->stage == 0;
}

static Status read_team(TeamGame *game, Color side, Error *err) {
    Team *team = &game->teams[side];
    if (team->count > 0) return OK; /* Teams never change. */
    const ContractCall call = {CONTRACT_TEAMS, "members(uint256,uint256)",
                               ABI_ARGUMENTS(abi_u64(game->id), abi_u64(side))};
    TRY(session_view_addresses(game->session, &call, team->members, TEAM_MAX_MEMBERS, &team->count,
                               err));
    const int place = address_find(team->members, team->count, game->session->account.address);
    if (place < 0) return OK;
    game->side = side;
    game->own_bit = 1u << place;
    return OK;
}

Status team_refresh(TeamGame *game, Error *err) {
    AbiReader r;
    const ContractCall call = {CONTRACT_TEAMS, "team_game(uint256)",
                               ABI_ARGUMENTS(abi_u64(game->id))};
    const Status status = session_view(game->session, &call, &r, err);
    if (status == ERR_REFUSED)
        return error_set(err, game->stage ? ERR_NODE : ERR_FORMAT, "there is no team game %" PRIu64,
                         game->id);
    TRY(status);
    read_fields(&r, game);
    TRY(session_check_reader(&r, "team_game", err));
    TRY(read_team(game, WHITE, err));
    TRY(read_team(game, BLACK, err));
    return blocks_read_tip(game->session, err);
}

Status team_update_sheet(TeamGame *game, Error *err) {
    return score_sheet_update(&game->sheet, game->session, CONTRACT_TEAMS, &game->record, err);
}

Status team_check_member(const TeamGame *game, Error *err) {
    if (game->own_bit) return OK;
    return error_set(err, ERR_FORMAT, "%s is in neither team of game %" PRIu64,
                     address_text(game->session->account.address).text, game->id);
}

static json_t *members_json(const TeamGame *game, Color side) {
    json_t *members = json_array();
    const bool to_move = game->record.public_plies % 2 == side && game->stage != TEAM_OVER;
    for (size_t i = 0; i < game->teams[side].count; i++)
        json_array_append_new(members, json_pack("{s:s, s:b, s:b, s:b}", "address",
                                                 address_text(game->teams[side].members[i]).text,
                                                 "joined", game->joined[side] >> i & 1, "cast",
                                                 to_move && game->cast >> i & 1, "opened",
                                                 to_move && game->opened >> i & 1));
    return members;
}

Status team_json(TeamGame *game, json_t **out, Error *err) {
    static const char *const stages[] = {"joining", "voting", "opening", "over"};
    TRY(team_update_sheet(game, err));
    *out = json_pack("{s:I, s:s, s:s, s:s, s:o, s:o, s:s?, s:I, s:I}", "team_game",
                     (json_int_t)game->id, "stage", stages[game->stage - TEAM_JOINING], "stake",
                     word_decimal(game->terms.stake_wei, ETHER_DECIMALS).text, "deposit",
                     word_decimal(game->terms.deposit_wei, ETHER_DECIMALS).text, "white",
                     members_json(game, WHITE), "black", members_json(game, BLACK), "you",
                     game->own_bit ? position_side_name(game->side) : NULL, "vote_deadline",
                     (json_int_t)game->vote_deadline_s, "deadline", (json_int_t)game->deadline_s);
    if (json_object_update_new(*out, score_sheet_json(&game->sheet, &game->record)) == 0) return OK;
    return error_no_memory(err);
}
