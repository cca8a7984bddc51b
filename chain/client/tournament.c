#include "chain/client/tournament.h"

#include <inttypes.h>

#define FORMAT_TYPE "(uint96,uint32,uint8,uint8,uint16[4])"
enum { FORMAT_WORDS = 4 + PRIZE_PLACES };

Status tournament_create(Session *s, const TournamentFormat *format, const Terms *terms,
                         Word added_prize_wei, uint64_t *id, Error *err) {
    Word words[FORMAT_WORDS + TERMS_WORDS] = {format->entry_fee_wei, word_from_u64(format->entry_s),
                                              word_from_u64((uint64_t)format->seats),
                                              word_from_u64((uint64_t)format->cycles)};
    for (int place = 0; place < PRIZE_PLACES; place++)
        words[FORMAT_WORDS - PRIZE_PLACES + place] = word_from_u64((uint64_t)format->prizes[place]);
    terms_encode(terms, words + FORMAT_WORDS);
    const AbiValue fields = abi_fixed(words, sizeof words);
    Creation creation;
    const Status status = creation_begin(
        s, CONTRACT_TOURNAMENTS, ABI_ARGUMENTS(fields, abi_word(added_prize_wei)), &creation, err);
    const ContractCall call = {CONTRACT_TOURNAMENTS,
                               "create_tournament(bytes32," FORMAT_TYPE "," TERMS_TYPE ")",
                               ABI_ARGUMENTS(abi_word(creation.tag), fields), added_prize_wei};
    return creation_complete(s, &creation, status, &call, id, err);
}

static void read_fields(AbiReader *r, Tournament *t) {
    t->format.entry_fee_wei = abi_read_word(r);
    t->format.entry_s = (uint32_t)abi_read_u64(r, UINT32_MAX);
    t->format.seats = (int)abi_read_u64(r, TOURNAMENT_MAX_SEATS);
    t->format.cycles = (int)abi_read_u64(r, TOURNAMENT_MAX_CYCLES);
    for (int place = 0; place < PRIZE_PLACES; place++)
        t->format.prizes[place] = (int)abi_read_u64(r, PRIZE_WHOLE);
    t->terms = terms_read(r);
    t->stage = (TournamentStage)abi_read_u64(r, TOURNAMENT_CALLED_OFF);
    t->round = (int)abi_read_u64(r, UINT16_MAX);
    t->rounds = (int)abi_read_u64(r, UINT16_MAX);
    t->entry_deadline_s = abi_read_u64(r, INT64_MAX);
    t->pool_wei = abi_read_word(r);
    r->failed |= t->stage == 0;
}

static Status read_numbers(Session *s, const char *signature, uint64_t id, uint64_t *numbers,
                           size_t max_count, size_t *count, Error *err) {
    AbiReader r;
    const ContractCall call = {CONTRACT_TOURNAMENTS, signature, ABI_ARGUMENTS(abi_u64(id))};
    TRY(session_view(s, &call, &r, err));
    AbiReader items = abi_read_array(&r, max_count, count);
    for (size_t i = 0; i < *count; i++) numbers[i] = abi_read_u64(&items, INT64_MAX);
    return session_check_reader(&items, signature, err);
}

Status tournament_read(Session *s, uint64_t id, Tournament *t, Error *err) {
    *t = (Tournament){id};
    AbiReader r;
    ContractCall call = {CONTRACT_TOURNAMENTS, "tournament(uint256)", ABI_ARGUMENTS(abi_u64(id))};
    const Status status = session_view(s, &call, &r, err);
    if (status == ERR_REFUSED)
        return error_set(err, ERR_FORMAT, "there is no tournament %" PRIu64, id);
    TRY(status);
    read_fields(&r, t);
    TRY(session_check_reader(&r, "tournament", err));
    call.signature = "players(uint256)";
    TRY(session_view_addresses(s, &call, t->players, TOURNAMENT_MAX_SEATS, &t->player_count, err));
    size_t scored;
    TRY(read_numbers(s, "scores(uint256)", id, t->half_points, TOURNAMENT_MAX_SEATS, &scored, err));
    TRY(read_numbers(s, "games_of(uint256)", id, t->games, TOURNAMENT_MAX_GAMES, &t->game_count,
                     err));
    return blocks_read_tip(s, err);
}

Status tournament_enter(Session *s, const Tournament *t, Error *err) {
    const ContractCall call = {CONTRACT_TOURNAMENTS, "enter(uint256)",
                               ABI_ARGUMENTS(abi_u64(t->id)), t->format.entry_fee_wei};
    return session_send(s, &call, err);
}

static json_t *standings_json(const Tournament *t) {
    json_t *standings = json_array();
    for (size_t i = 0; i < t->player_count; i++) {
        size_t ahead = 0;
        for (size_t j = 0; j < i; j++) ahead += t->half_points[j] >= t->half_points[i];
        json_array_insert_new(standings, ahead,
                              json_pack("{s:s, s:f}", "player", address_text(t->players[i]).text,
                                        "points", (double)t->half_points[i] / 2));
    }
    return standings;
}

json_t *tournament_json(const Tournament *t) {
    static const char *const stages[] = {"entering", "running", "finished", "called off"};
    json_t *games = json_array(), *prizes = json_array();
    for (size_t i = 0; i < t->game_count; i++)
        json_array_append_new(games, json_integer((json_int_t)t->games[i]));
    for (int place = 0; place < PRIZE_PLACES && t->format.prizes[place] > 0; place++)
        json_array_append_new(prizes, json_real(100.0 * t->format.prizes[place] / PRIZE_WHOLE));
    return json_pack("{s:I, s:s, s:i, s:i, s:i, s:s, s:I, s:s, s:o, s:o, s:o, s:o}", "tournament",
                     (json_int_t)t->id, "stage", stages[t->stage - TOURNAMENT_ENTERING], "seats",
                     t->format.seats, "round", t->round, "rounds", t->rounds, "entry_fee",
                     word_decimal(t->format.entry_fee_wei, ETHER_DECIMALS).text, "entry_deadline",
                     (json_int_t)t->entry_deadline_s, "pool",
                     word_decimal(t->pool_wei, ETHER_DECIMALS).text, "prizes_pct", prizes, "terms",
                     terms_json(&t->terms), "games", games, "standings", standings_json(t));
}
