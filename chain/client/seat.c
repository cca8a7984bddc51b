#include "chain/client/seat.h"

#include <inttypes.h>
#include <sodium.h>
#include <stddef.h>

#include "base/log.h"
#include "chess/fen.h"
#include "chess/move_text.h"

#define ENTRY_TYPE "((uint256,uint256),bytes32)"

typedef struct {
    Coordinates key;
    Word seed_commitment;
} Entry;

/* The words of submit_move's `proof`. */
typedef struct {
    Word ply, opening_secret, opening_index;
    Coordinates next_key;
    MoveProof proof;
} Submission;

void seat_close(Seat *seat) {
    game_free(&seat->sheet.game);
    game_secret_free(&seat->secret);
}

Status seat_refresh(Seat *seat, Error *err) {
    const GameState before = seat->state;
    TRY(game_state_read(seat->session, seat->id, &seat->state, err));
    seat->is_renumbered = before.stage != 0 && !game_state_is_same_game(&before, &seat->state);
    if (seat->is_renumbered)
        return error_set(err, ERR_FORMAT,
                         "the chain was reorganised, and game %" PRIu64
                         " is now another game; look for yours under the ids beside it",
                         seat->id);
    const Address own = seat->session->account.address;
    seat->side = NO_SIDE;
    for (int side = WHITE; side <= BLACK && !address_is_zero(own); side++)
        if (address_equal(seat->state.players[side].address, own)) seat->side = side;
    return OK;
}

Status seat_update_sheet(Seat *seat, Error *err) {
    return score_sheet_update(&seat->sheet, seat->session, CONTRACT_GAMES, &seat->state.record,
                              err);
}

bool seat_is_taken(const Seat *seat) {
    return seat->side != NO_SIDE && seat->state.players[seat->side].progress != PLAYER_ABSENT;
}

Status seat_check_taken(const Seat *seat, Error *err) {
    if (seat_is_taken(seat)) return OK;
    return error_set(err, ERR_FORMAT, "%s has not joined game %" PRIu64,
                     address_text(seat->session->account.address).text, seat->id);
}

static Status public_key(const GameSecret *secret, uint64_t ply, Coordinates *key, Error *err) {
    Word x;
    Point point;
    game_secret_key(secret, ply, &x);
    const bool made = point_from_scalar(&x, &point);
    sodium_memzero(&x, sizeof x);
    if (!made) return error_set(err, ERR_NUMERIC, "the game's secret gives no key");
    *key = point_coordinates(&point);
    return OK;
}

static Word seed_commitment(const GameSecret *secret, Address player) {
    Word seed;
    game_secret_seed(secret, &seed);
    const Word commitment = randomness_commitment(&seed, player);
    sodium_memzero(&seed, sizeof seed);
    return commitment;
}

/* A SecretTest: whether the contract holds this secret's commitment, or its latest key. */
static bool fits_seat(const GameSecret *secret, const void *subject) {
    const Seat *seat = subject;
    const GameState *state = &seat->state;
    const PlayerState *own = &state->players[seat->side];
    if (state->terms.is_seeded)
        return word_equal(seed_commitment(secret, own->address), own->seed_commitment);
    const bool is_to_reply = state->ply > 0 && (int)game_state_mover(state) == seat->side;
    Coordinates key;
    return public_key(secret, state->ply - is_to_reply, &key, NULL) == OK &&
           memcmp(&key, &own->key, sizeof key) == 0;
}

Status seat_load_secret(Seat *seat, Error *err) {
    TRY(seat_check_taken(seat, err));
    return secret_store_find(seat->session, CONTRACT_GAMES, seat->id, fits_seat, seat,
                             &seat->secret, err);
}

Status seat_has_secret(Seat *seat, bool *has, Error *err) {
    *has = false;
    if (seat->does_without_secret && seat->secret.is_missing) return OK;
    const Status status = seat_load_secret(seat, err);
    *has = status == OK;
    if (!seat->does_without_secret || !seat->secret.is_missing) return status;
    log_warning("%s", err->message);
    return OK;
}

Status seat_can_read_pending(Seat *seat, bool *can, Error *err) {
    *can = false;
    return seat->state.is_pending && seat_is_taken(seat) ? seat_has_secret(seat, can, err) : OK;
}

static Status make_entry(const GameSecret *secret, Address player, Entry *entry, Error *err) {
    entry->seed_commitment = seed_commitment(secret, player);
    return public_key(secret, 0, &entry->key, err);
}

Status seat_start(Session *s, const Terms *terms, Color side, Address opponent, uint64_t *id,
                  Error *err) {
    Word words[TERMS_WORDS];
    terms_encode(terms, words);
    const AbiValue request[] = {abi_fixed(words, sizeof words), abi_u64(side),
                                abi_address(opponent)};
    Creation creation;
    Entry entry;
    Status status = creation_begin(s, CONTRACT_GAMES, (AbiArguments){request, COUNT_OF(request)},
                                   &creation, err);
    if (status == OK) status = make_entry(&creation.secret, s->account.address, &entry, err);
    const ContractCall call = {CONTRACT_GAMES,
                               "start_game(bytes32," TERMS_TYPE ",uint8,address," ENTRY_TYPE ")",
                               ABI_ARGUMENTS(abi_word(creation.tag), request[0], request[1],
                                             request[2], abi_fixed(&entry, sizeof entry)),
                               terms_price_wei(terms)};
    return creation_complete(s, &creation, status, &call, id, err);
}

Status seat_join(Seat *seat, Error *err) {
    const PlayerState *players = seat->state.players;
    const bool has_free_seat =
        address_is_zero(players[WHITE].address) || address_is_zero(players[BLACK].address);
    if (seat->state.stage != STAGE_SEATING || (seat->side == NO_SIDE && !has_free_seat))
        return error_set(err, ERR_FORMAT, "game %" PRIu64 " has no seat for %s", seat->id,
                         address_text(seat->session->account.address).text);
    Entry entry;
    TRY(secret_store_renew(seat->session, CONTRACT_GAMES, seat->id, &seat->secret, err));
    TRY(make_entry(&seat->secret, seat->session->account.address, &entry, err));
    const ContractCall call = {CONTRACT_GAMES, "join(uint256," ENTRY_TYPE ")",
                               ABI_ARGUMENTS(abi_u64(seat->id), abi_fixed(&entry, sizeof entry)),
                               terms_price_wei(&seat->state.terms)};
    TRY(session_send(seat->session, &call, err));
    log_info("Joined game %" PRIu64 " for %s ether", seat->id,
             word_decimal(call.value_wei, ETHER_DECIMALS).text);
    return OK;
}

bool seat_owes_salt(const Seat *seat) {
    return seat->state.stage == STAGE_SALTING && seat->side != NO_SIDE &&
           seat->state.players[seat->side].progress == PLAYER_SEATED;
}

Status seat_post_salt(Seat *seat, Error *err) {
    TRY(seat_load_secret(seat, err));
    const ContractCall call = {
        CONTRACT_GAMES, "post_salt(uint256,bytes32)",
        ABI_ARGUMENTS(abi_u64(seat->id), abi_word(game_secret_salt(&seat->secret)))};
    return session_send(seat->session, &call, err);
}

Status seat_read_pending(Seat *seat, SealOpening *opening, Error *err) {
    const GameState *state = &seat->state;
    const uint32_t ply = state->ply - 1;
    TRY(seat_update_sheet(seat, err));
    TRY(seat_load_secret(seat, err));
    const Board *board = game_board(&seat->sheet.game);
    MoveList legal;
    position_legal_moves(board, &legal);
    if ((int)game_state_mover(state) == seat->side) {
        game_secret_key(&seat->secret, ply, &opening->secret);
        opening->index = seal_read(&state->sealed, &opening->secret, legal.count);
    } else {
        opening->index =
            game_secret_find_own(&seat->secret, &state->sealed.c, ply, board, &opening->secret);
    }
    if (opening->index < 0)
        return error_set(err, ERR_FORMAT, "game %" PRIu64 ": the saved secret does not open ply %u",
                         seat->id, ply);
    opening->move = legal.moves[opening->index];
    return OK;
}

Status seat_known_game(Seat *seat, Game *game, Error *err) {
    TRY(seat_update_sheet(seat, err));
    TRY(game_copy(game, &seat->sheet.game, err));
    if (!seat->state.is_pending) return OK;
    SealOpening opening;
    Status status = seat_read_pending(seat, &opening, err);
    if (status == OK) status = game_push(game, opening.move, err);
    sodium_memzero(&opening, sizeof opening);
    return status;
}

static Status send_counting_gas(Seat *seat, const ContractCall *call, Error *err) {
    TRY(session_send(seat->session, call, err));
    seat->move_gas += seat->session->receipt.gas_used;
    return OK;
}

Status seat_open_pending(Seat *seat, Error *err) {
    SealOpening opening;
    Status status = seat_read_pending(seat, &opening, err);
    if (status == OK) {
        const ContractCall call = {CONTRACT_GAMES, "open_move(uint256,uint256,uint256,uint256)",
                                   ABI_ARGUMENTS(abi_u64(seat->id), abi_u64(seat->state.ply - 1),
                                                 abi_fixed(&opening.secret, WORD_BYTES),
                                                 abi_u64((uint64_t)opening.index))};
        status = send_counting_gas(seat, &call, err);
    }
    sodium_memzero(&opening, sizeof opening);
    return status;
}

static Status add_opening(Seat *seat, Submission *submission, Error *err) {
    SealOpening opening = {0};
    const Status status = seat->state.is_pending ? seat_read_pending(seat, &opening, err) : OK;
    submission->opening_secret = opening.secret;
    submission->opening_index = word_from_u64((uint64_t)opening.index);
    sodium_memzero(&opening, sizeof opening);
    return status;
}

static Status send_sealed(Seat *seat, const Board *board, Move move, Word intent, Error *err) {
    const Session *s = seat->session;
    const uint32_t ply = seat->state.ply;
    MoveList legal;
    position_legal_moves(board, &legal);
    const int index = move_list_find(&legal, move);
    const SealPlace place = {s->options.chain_id,
                             s->deployment.at[CONTRACT_GAMES],
                             seat->id,
                             ply,
                             position_word(board),
                             s->account.address,
                             legal.count};
    Submission submission = {word_from_u64(ply)};
    SealedMove sealed;
    Word r;
    TRY(seat_load_secret(seat, err));
    TRY(public_key(&seat->secret, ply + 1, &submission.next_key, err));
    game_secret_blinding(&seat->secret, ply, place.board, index, &r);
    Status status = seal_move(&place, &seat->state.players[color_other((Color)seat->side)].key, &r,
                              index, &sealed, &submission.proof, err);
    sodium_memzero(&r, sizeof r);
    if (status == OK) status = add_opening(seat, &submission, err);
    const size_t words = offsetof(Submission, proof.ring) / WORD_BYTES + ring_words(legal.count);
    const ContractCall call = {CONTRACT_GAMES, "submit_move(uint256,uint256[4],uint256[])",
                               ABI_ARGUMENTS(abi_u64(seat->id), abi_fixed(&sealed, sizeof sealed),
                                             abi_array(&submission.ply, words)),
                               .intent = intent};
    if (status == OK) status = send_counting_gas(seat, &call, err);
    sodium_memzero(&submission, sizeof submission);
    return status;
}

Status seat_move(Seat *seat, const Board *board, Move move, Word intent, Error *err) {
    const ContractCall in_the_open = {CONTRACT_GAMES, "play_move(uint256,uint256,uint16)",
                                      ABI_ARGUMENTS(abi_u64(seat->id), abi_u64(seat->state.ply),
                                                    abi_u64(position_move_number(move))),
                                      .intent = intent};
    TRY(seat->state.terms.is_sealed ? send_sealed(seat, board, move, intent, err)
                                    : send_counting_gas(seat, &in_the_open, err));
    seat->moves_sent++;
    return OK;
}

Status seat_open_seed(Seat *seat, Error *err) {
    Word seed;
    TRY(seat_load_secret(seat, err));
    game_secret_seed(&seat->secret, &seed);
    const ContractCall call = {CONTRACT_GAMES, "open_seed(uint256,bytes32)",
                               ABI_ARGUMENTS(abi_u64(seat->id), abi_word(seed))};
    return session_send(seat->session, &call, err);
}

Status seat_send(Seat *seat, const char *signature, Error *err) {
    const ContractCall call = {CONTRACT_GAMES, signature, ABI_ARGUMENTS(abi_u64(seat->id))};
    return session_send(seat->session, &call, err);
}

static json_t *player_json(const GameState *state, Color side) {
    const PlayerState *player = &state->players[side];
    const WordText address = address_text(player->address);
    return json_pack("{s:s?, s:b, s:I, s:b, s:b}", "address",
                     address_is_zero(player->address) ? NULL : address.text, "joined",
                     player->progress != PLAYER_ABSENT, "clock_s", (json_int_t)player->clock_s,
                     "offers_draw", state->draw_offers >> side & 1, "seed_opened",
                     player->progress == PLAYER_OPENED_SEED);
}

static Status add_pending_move(Seat *seat, json_t *object, Error *err) {
    Game game = {0};
    const Status status = seat_known_game(seat, &game, err);
    if (status == OK) {
        char move[MOVE_TEXT_SIZE], fen[FEN_SIZE];
        move_to_uci(game.moves[game.plies - 1], false, move);
        fen_write(game_board(&game), fen);
        json_object_update_new(object,
                               json_pack("{s:s, s:s}", "sealed_move", move, "sealed_fen", fen));
    }
    game_free(&game);
    return status;
}

Status seat_json(Seat *seat, json_t **out, Error *err) {
    const GameState *state = &seat->state;
    TRY(seat_update_sheet(seat, err));
    const bool is_playing = state->stage == STAGE_PLAYING;
    *out =
        json_pack("{s:I, s:s, s:o, s:o, s:o, s:s?, s:s?, s:o, s:b}", "game", (json_int_t)seat->id,
                  "stage", game_stage_name(state->stage), "terms", terms_json(&state->terms),
                  "white", player_json(state, WHITE), "black", player_json(state, BLACK), "you",
                  seat->side == NO_SIDE ? NULL : position_side_name((Color)seat->side), "to_move",
                  is_playing ? position_side_name(game_state_mover(state)) : NULL, "deadline",
                  state->deadline_s ? json_integer((json_int_t)state->deadline_s) : json_null(),
                  "pending", state->is_pending);
    if (json_object_update_new(*out, score_sheet_json(&seat->sheet, &state->record)) != 0)
        return error_no_memory(err);
    bool can_read;
    TRY(seat_can_read_pending(seat, &can_read, err));
    return can_read ? add_pending_move(seat, *out, err) : OK;
}
