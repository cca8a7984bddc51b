#include "chain/client/game_state.h"

#include <inttypes.h>

#include "base/bytes.h"
#include "chain/evm/keccak.h"

void terms_encode(const Terms *terms, Word words[TERMS_WORDS]) {
    const Word fields[TERMS_WORDS] = {
        terms->stake_wei,
        terms->deposit_wei,
        word_from_u64(terms->base_s),
        word_from_u64(terms->increment_s),
        word_from_u64(terms->window_s),
        word_from_u64(terms->is_sealed),
        word_from_u64(terms->is_seeded),
    };
    memcpy(words, fields, sizeof fields);
}

Terms terms_read(AbiReader *r) {
    Terms terms;
    terms.stake_wei = abi_read_word(r);
    terms.deposit_wei = abi_read_word(r);
    terms.base_s = (uint32_t)abi_read_u64(r, UINT32_MAX);
    terms.increment_s = (uint32_t)abi_read_u64(r, UINT32_MAX);
    terms.window_s = (uint32_t)abi_read_u64(r, UINT32_MAX);
    terms.is_sealed = abi_read_u64(r, 1);
    terms.is_seeded = abi_read_u64(r, 1);
    return terms;
}

json_t *terms_json(const Terms *terms) {
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:b, s:b}", "stake",
                     word_decimal(terms->stake_wei, ETHER_DECIMALS).text, "deposit",
                     word_decimal(terms->deposit_wei, ETHER_DECIMALS).text, "clock_s",
                     (json_int_t)terms->base_s, "increment_s", (json_int_t)terms->increment_s,
                     "window_s", (json_int_t)terms->window_s, "sealed", terms->is_sealed, "seeded",
                     terms->is_seeded);
}

Word terms_price_wei(const Terms *terms) {
    Word price = terms->stake_wei;
    /* A sum that overflows is one that nobody can pay. */
    if (!word_add_multiple(&price, terms->deposit_wei, 1)) memset(&price, 0xff, sizeof price);
    return price;
}

static void read_player(AbiReader *r, PlayerState *player) {
    player->address = abi_read_address(r);
    player->clock_s = abi_read_u64(r, INT64_MAX);
    player->progress = (PlayerProgress)abi_read_u64(r, PLAYER_FORFEITED);
    abi_read_fixed(r, &player->key, sizeof player->key);
    player->seed_commitment = abi_read_word(r);
}

static void read_fields(AbiReader *r, GameState *state) {
    state->terms = terms_read(r);
    state->stage = (GameStage)abi_read_u64(r, STAGE_OVER);
    state->record.result = (ChainResult)abi_read_u64(r, RESULT_VOID);
    state->record.ending = (int)abi_read_u64(r, ENDING_LAST);
    state->ply = (uint32_t)abi_read_u64(r, UINT16_MAX);
    state->is_pending = abi_read_u64(r, state->ply > 0);
    state->record.public_plies = state->ply - state->is_pending;
    state->record.board = abi_read_word(r);
    abi_read_word(r); /* The halfmove clock, which the score sheet gives too. */
    state->deadline_s = abi_read_u64(r, INT64_MAX);
    state->draw_offers = (int)abi_read_u64(r, 3);
    state->record.created_block = abi_read_u64(r, INT64_MAX);
    state->creator = abi_read_address(r);
    abi_read_fixed(r, &state->sealed, sizeof state->sealed);
    read_player(r, &state->players[WHITE]);
    read_player(r, &state->players[BLACK]);
}

Status game_state_read(Session *s, uint64_t id, GameState *state, Error *err) {
    AbiReader r;
    GameState now = {.record.id = id};
    const ContractCall call = {CONTRACT_GAMES, "game(uint256)", ABI_ARGUMENTS(abi_u64(id))};
    const Status status = session_view(s, &call, &r, err);
    if (status != ERR_REFUSED) {
        TRY(status);
        read_fields(&r, &now);
        TRY(session_check_reader(&r, "game", err));
    }
    /* One that was there is only out of this node's sight, or between two blocks. */
    if (now.stage == 0)
        return error_set(err, state->stage ? ERR_NODE : ERR_FORMAT, "there is no game %" PRIu64,
                         id);
    TRY(blocks_read_tip(s, err));
    *state = now;
    return OK;
}

bool game_state_is_same_game(const GameState *a, const GameState *b) {
    Word terms[2][TERMS_WORDS];
    terms_encode(&a->terms, terms[0]);
    terms_encode(&b->terms, terms[1]);
    return address_equal(a->creator, b->creator) &&
           memcmp(terms[0], terms[1], sizeof terms[0]) == 0;
}

const char *game_stage_name(GameStage stage) {
    static const char *const names[] = {"seating", "salting", "playing", "over"};
    return names[stage - STAGE_SEATING];
}

Status randomness_read(Session *s, uint64_t id, Randomness *out, Error *err) {
    AbiReader r;
    const ContractCall call = {CONTRACT_GAMES, "randomness(uint256)", ABI_ARGUMENTS(abi_u64(id))};
    TRY(session_view(s, &call, &r, err));
    abi_read_fixed(&r, out, sizeof *out);
    return session_check_reader(&r, "randomness", err);
}

uint64_t randomness_draw(const Word *seed, Word other_salt, uint64_t id, uint64_t ply) {
    Keccak hash = {0};
    keccak_add(&hash, seed, WORD_BYTES);
    keccak_add_word(&hash, other_salt);
    keccak_add_u64(&hash, id);
    keccak_add_u64(&hash, ply);
    return __builtin_bswap64(load_u64(keccak_finish(&hash).bytes));
}

Word randomness_commitment(const Word *seed, Address player) {
    Keccak hash = {0};
    keccak_add(&hash, seed, WORD_BYTES);
    keccak_add_word(&hash, word_from_address(player));
    return keccak_finish(&hash);
}
