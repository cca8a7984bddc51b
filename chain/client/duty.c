#include "chain/client/duty.h"

#include <inttypes.h>
#include <sodium.h>

#include "base/log.h"
#include "chess/move_text.h"

static bool is_late(const Seat *seat) {
    return blocks_are_past(seat->session, seat->state.deadline_s);
}

static Status claim_if_late(Seat *seat, const char *signature, DriveStep *step, Error *err) {
    const GameState *state = &seat->state;
    /* A move that nobody opens puts the claim off for a window. */
    const bool is_put_off = state->stage == STAGE_PLAYING && state->is_pending && is_late(seat);
    const uint64_t due_s = state->deadline_s + (is_put_off ? state->terms.window_s : 0);
    bool acted;
    TRY(blocks_wake(seat->session, due_s, state->terms.window_s, &acted, err));
    const ContractCall call = {CONTRACT_GAMES, signature, ABI_ARGUMENTS(abi_u64(seat->id))};
    if (!acted && is_late(seat)) TRY(session_try(seat->session, &call, &acted, err));
    *step = acted ? STEP_ACTED : STEP_WAITING;
    return OK;
}

static Status find_draw(Duties *d, uint64_t *draw, Error *err) {
    Seat *seat = &d->seat;
    if (!seat->state.terms.is_seeded) {
        *draw = chooser_free_draw(d->chooser, seat->state.ply);
        return OK;
    }
    Randomness randomness;
    Word seed;
    TRY(seat_load_secret(seat, err));
    TRY(randomness_read(seat->session, seat->id, &randomness, err));
    game_secret_seed(&seat->secret, &seed);
    *draw = randomness_draw(&seed, randomness.salts[color_other((Color)seat->side)], seat->id,
                            seat->state.ply);
    sodium_memzero(&seed, sizeof seed);
    return OK;
}

static Status choose_and_move(Duties *d, Game *game, Error *err) {
    Seat *seat = &d->seat;
    const uint32_t ply = seat->state.ply;
    if (chooser_gives_up(d->chooser, ply))
        return seat->state.is_pending ? seat_open_pending(seat, err)
                                      : seat_send(seat, "resign(uint256)", err);
    uint64_t draw;
    Move move;
    TRY(seat_known_game(seat, game, err));
    TRY(find_draw(d, &draw, err));
    TRY(chooser_pick(d->chooser, game, draw,
                     blocks_time_left_s(seat->session, seat->state.deadline_s), &move, err));
    TRY(seat_move(seat, game_board(game), move, (Word){0}, err));
    char san[MOVE_TEXT_SIZE];
    move_to_san(game_board(game), move, san);
    log_info("Game %" PRIu64 ": %u.%s %s, %" PRIu64 " gas", seat->id, ply / 2 + 1,
             ply % 2 ? ".." : "", san, seat->session->receipt.gas_used);
    return OK;
}

/* A sealed move that ends the game gets no reply to open it, and one that ran out the clock must be
 * open before the timeout can be claimed. */
static Status must_open(Duties *d, Game *game, bool *must, Error *err) {
    Seat *seat = &d->seat;
    bool can_read;
    TRY(seat_can_read_pending(seat, &can_read, err));
    *must = can_read && is_late(seat);
    if (*must || !can_read || memcmp(&d->seen, &seat->state.sealed, sizeof d->seen) == 0) return OK;
    TRY(seat_known_game(seat, game, err));
    *must = game_ending(game) != GAME_ONGOING;
    if (!*must) d->seen = seat->state.sealed;
    return OK;
}

static Status step_in_play(Duties *d, Game *game, DriveStep *step, Error *err) {
    Seat *seat = &d->seat;
    bool opens;
    TRY(must_open(d, game, &opens, err));
    if (opens) return seat_open_pending(seat, err);
    TRY(claim_if_late(seat, "claim_timeout(uint256)", step, err));
    if (*step == STEP_ACTED || !d->chooser || (int)game_state_mover(&seat->state) != seat->side ||
        is_late(seat))
        return OK;
    *step = STEP_ACTED;
    return choose_and_move(d, game, err);
}

static Status step_after_the_end(Seat *seat, DriveStep *step, Error *err) {
    *step = STEP_DONE;
    if (seat->state.deadline_s == 0 || !seat_is_taken(seat)) return OK;
    const PlayerState *players = seat->state.players;
    const PlayerProgress own = players[seat->side].progress,
                         other = players[color_other((Color)seat->side)].progress;
    const bool has_deposit = !word_is_zero(seat->state.terms.deposit_wei);
    if (own == PLAYER_OPENED_SEED && other == PLAYER_SALTED && has_deposit)
        return claim_if_late(seat, "claim_deposit(uint256)", step, err);
    bool can_open = false;
    if (own == PLAYER_SALTED) TRY(seat_has_secret(seat, &can_open, err));
    if (!can_open) return OK;
    const Status status = seat_open_seed(seat, err);
    if (status == ERR_REFUSED && is_late(seat)) {
        log_warning("game %" PRIu64 ": it is too late to open the seed", seat->id);
        return OK;
    }
    *step = STEP_ACTED;
    return status;
}

static Status step_before_play(Duties *d, DriveStep *step, Error *err) {
    Seat *seat = &d->seat;
    TRY(claim_if_late(seat, "claim_timeout(uint256)", step, err));
    const bool joins = d->chooser && !seat_is_taken(seat);
    if (*step == STEP_ACTED || !(joins || seat_owes_salt(seat))) return OK;
    *step = STEP_ACTED;
    return joins ? seat_join(seat, err) : seat_post_salt(seat, err);
}

Status duty_step(void *duties, DriveStep *step, Error *err) {
    Duties *d = duties;
    Seat *seat = &d->seat;
    TRY(seat_refresh(seat, err));
    if (seat->state.stage == STAGE_OVER) return step_after_the_end(seat, step, err);
    if (seat->state.stage != STAGE_PLAYING) return step_before_play(d, step, err);
    if (!seat_is_taken(seat))
        return d->chooser ? seat_check_taken(seat, err)
                          : claim_if_late(seat, "claim_timeout(uint256)", step, err);
    Game game = {0};
    *step = STEP_ACTED;
    const Status status = step_in_play(d, &game, step, err);
    game_free(&game);
    return status;
}
