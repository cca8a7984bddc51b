/* game.c: the commands of a player in a two-player game. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "chain/cli/commands.h"
#include "chain/cli/flags.h"
#include "chain/client/duty.h"
#include "engine/core/move_input.h"

enum { LOOKS_FOR_MOVE = 20 };

static struct {
    const char *opponent;
    int side;
    int64_t ply;
} flags = {.ply = -1};

typedef Status (*Action)(ChainJob *job, Duties *duties, Error *err);
static Action action; /* The running command's. */

static Status do_duties(Duties *duties, Error *err) {
    return drive_while_due(duties->seat.session, duty_step, duties, err);
}

static Status act_and_report(ChainJob *job, Duties *duties, Error *err) {
    Seat *seat = &duties->seat;
    TRY(action(job, duties, err));
    TRY(seat_refresh(seat, err));
    TRY(seat_json(seat, &job->report, err));
    if (seat->moves_sent + seat->move_gas > 0)
        json_object_update_new(job->report,
                               json_pack("{s:I, s:I}", "moves_sent", (json_int_t)seat->moves_sent,
                                         "move_gas", (json_int_t)seat->move_gas));
    return OK;
}

static Status act(ChainJob *job, Error *err) {
    Duties duties = {{&job->session, job->id}};
    const Status status = act_and_report(job, &duties, err);
    seat_close(&duties.seat);
    return status;
}

static Status run(Invocation *call, Action chosen, Error *err) {
    action = chosen;
    return frame_run(call, SESSION_SENDS, act, err);
}

/* The state as it is once any transaction of an earlier run has been settled. */
static Status read_settled(Seat *seat, Error *err) {
    TRY(session_settle(seat->session, err));
    return seat_refresh(seat, err);
}

static Status make_game(ChainJob *job, Duties *duties, Error *err) {
    Terms terms;
    Address opponent;
    TRY(flags_read_terms(&terms, err));
    TRY(frame_address("opponent", flags.opponent, &opponent, err));
    return seat_start(&job->session, &terms, (Color)flags.side, opponent, &duties->seat.id, err);
}

static Status run_start(Invocation *call, Error *err) { return run(call, make_game, err); }

const Command command_chain_start = {
    .name = "chain start",
    .synopsis = "[--stake ETHER] [--sealed]",
    .summary = "Offer a game, and print its id",
    .example = "plykiln-engine chain start --keys alice --stake 0.1 --sealed --clock 30m",
    .options = (const Option[]){TERMS_OPTIONS,
                                {"side", 0, NULL, "Your side (default white)",
                                 OPTION_CHOICE(&flags.side,
                                               ((const char *const[]){"white", "black", NULL}))},
                                {"opponent", 0, "ADDRESS", "Who may join (default: anyone)",
                                 OPTION_TEXT(&flags.opponent)},
                                {0}},
    .shared_options = frame_options,
    .refuses_seed = true,
    .run = run_start,
};

static Status sit_down(Seat *seat, Error *err) {
    TRY(read_settled(seat, err));
    if (seat_is_taken(seat)) return OK;
    const Terms *terms = &seat->state.terms;
    TRY(frame_check_offer(terms_price_wei(terms), MIN(terms->base_s, terms->window_s), err));
    return seat_join(seat, err);
}

static Status join_game(ChainJob *job, Duties *duties, Error *err) {
    (void)job;
    TRY(sit_down(&duties->seat, err));
    return do_duties(duties, err);
}

static Status run_join(Invocation *call, Error *err) { return run(call, join_game, err); }

const Command command_chain_join = {
    .name = "chain join",
    .synopsis = "GAME",
    .summary = "Take the other seat of a game, paying its stake",
    .example = "plykiln-engine chain join 1 --keys bob --contract 0x5FbD...0aa3 --max-stake 0.1",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_join,
};

static Status check_playing(const Seat *seat, Error *err) {
    TRY(seat_check_taken(seat, err));
    if (seat->state.stage == STAGE_PLAYING) return OK;
    return error_set(err, ERR_FORMAT, "game %" PRIu64 " is %s", seat->id,
                     seat->state.stage == STAGE_OVER ? "over" : "waiting for the other player");
}

static Status check_turn(const Seat *seat, Error *err) {
    const GameState *state = &seat->state;
    if (flags.ply >= 0 && flags.ply != state->ply)
        return error_set(err, ERR_FORMAT, "game %" PRIu64 " is at ply %u, not %" PRId64, seat->id,
                         state->ply, flags.ply);
    if ((int)game_state_mover(state) == seat->side) return OK;
    return error_set(err, ERR_FORMAT, "game %" PRIu64 ": it is %s's turn", seat->id,
                     color_name(game_state_mover(state)));
}

/* A receipt may come from one node of a pool and the state from another, or its block may be gone.
 */
static Status see_move_on_chain(Seat *seat, Error *err) {
    const uint32_t ply = seat->state.ply;
    for (int look = 0; look < LOOKS_FOR_MOVE; look++) {
        TRY(seat_refresh(seat, err));
        if (seat->state.ply > ply || seat->state.stage == STAGE_OVER) return OK;
        session_pause(seat->session);
    }
    return error_set(err, ERR_NODE, "the chain does not show the move; run the same command again");
}

static Status send_typed_move(Seat *seat, const char *text, Word intent, Game *game, Error *err) {
    TRY(seat_refresh(seat, err));
    if (seat_owes_salt(seat)) {
        TRY(seat_post_salt(seat, err));
        TRY(seat_refresh(seat, err));
    }
    TRY(check_playing(seat, err));
    TRY(seat_known_game(seat, game, err));
    if (game_ending(game) != GAME_ONGOING)
        return error_set(err, ERR_FORMAT, "the sealed move ends the game by %s; run `chain claim`",
                         game_ending_name(game_ending(game)));
    TRY(check_turn(seat, err));
    Move move;
    TRY(move_input_read(game_board(game), text, strlen(text), &move, err));
    TRY(seat_move(seat, game_board(game), move, intent, err));
    return see_move_on_chain(seat, err);
}

/* A last move leaves an opening or a seed owed, and each has a deadline. */
static Status wind_up_if_ended(Duties *duties, Game *game, Error *err) {
    Seat *seat = &duties->seat;
    TRY(seat_known_game(seat, game, err));
    return game_ending(game) == GAME_ONGOING ? OK : do_duties(duties, err);
}

static Status make_move(ChainJob *job, Duties *duties, Error *err) {
    Word intent;
    bool is_sent;
    TRY(frame_recover_move(job, CONTRACT_GAMES, &intent, &is_sent, err));
    Game game = {0};
    Status status =
        is_sent ? seat_refresh(&duties->seat, err)
                : send_typed_move(&duties->seat, job->call->operands[1], intent, &game, err);
    if (status == OK) status = wind_up_if_ended(duties, &game, err);
    game_free(&game);
    return status;
}

static Status run_move(Invocation *call, Error *err) { return run(call, make_move, err); }

const Command command_chain_move = {
    .name = "chain move",
    .synopsis = "GAME MOVE",
    .summary = "Play one move, sealed and proved if the game is sealed",
    .details =
        "MOVE is SAN or UCI. If the command is cut off, run it again: it never moves twice.\n"
        "A move that ends the game is opened at once, and so is your seed.",
    .example = "plykiln-engine chain move 1 e4 --keys alice",
    .options = (const Option[]){{"ply", 0, "N", "Move only if this is the ply, counted from 0",
                                 OPTION_INT(&flags.ply, 0, UINT16_MAX)},
                                {0}},
    .shared_options = frame_options,
    .min_operands = 2,
    .max_operands = 2,
    .refuses_seed = true,
    .run = run_move,
};

static Status claim_dues(ChainJob *job, Duties *duties, Error *err) {
    /* Not by default: a game that the secret would have won may be voided without it. */
    duties->seat.does_without_secret = job->call->force;
    TRY(do_duties(duties, err));
    if (job->session.transactions == job->session.wakes) log_info("There is nothing to claim now");
    return OK;
}

static Status run_claim(Invocation *call, Error *err) { return run(call, claim_dues, err); }

const Command command_chain_claim = {
    .name = "chain claim",
    .synopsis = "GAME",
    .summary = "Do whatever is due in a game, short of moving",
    .details = "It posts your salt, opens a sealed move that ended the game, claims a timeout,\n"
               "opens your seed, and claims the deposit of a seed that was not opened in time.\n"
               "If the game's secret is lost, --force does what can be done without it.",
    .example = "plykiln-engine chain claim 1 --keys alice",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_claim,
};

/* A move cannot be opened once the game is over, and it may have ended the game otherwise. */
static Status open_before_the_end(Seat *seat, Error *err) {
    bool can_read = false;
    if (seat->state.stage == STAGE_PLAYING) TRY(seat_can_read_pending(seat, &can_read, err));
    if (!can_read) return OK;
    const Status status = seat_open_pending(seat, err);
    if (status != ERR_REFUSED) TRY(status); /* The other player may have been first. */
    return seat_refresh(seat, err);
}

static Status offer_draw(ChainJob *job, Duties *duties, Error *err) {
    Seat *seat = &duties->seat;
    seat->does_without_secret = true;
    TRY(read_settled(seat, err));
    TRY(seat_check_taken(seat, err));
    const ContractCall call = {CONTRACT_GAMES, "offer_draw(uint256,uint256)",
                               ABI_ARGUMENTS(abi_u64(seat->id), abi_u64(seat->state.ply))};
    const bool accepts = seat->state.draw_offers >> color_other((Color)seat->side) & 1;
    if (accepts) TRY(open_before_the_end(seat, err));
    const bool is_done =
        seat->state.draw_offers >> seat->side & 1 || (accepts && seat->state.stage == STAGE_OVER);
    if (!is_done) TRY(session_send(&job->session, &call, err));
    return do_duties(duties, err);
}

static Status run_draw(Invocation *call, Error *err) { return run(call, offer_draw, err); }

const Command command_chain_draw = {
    .name = "chain draw",
    .synopsis = "GAME",
    .summary = "Offer a draw, or accept one; the next move withdraws an offer",
    .example = "plykiln-engine chain draw 1 --keys bob",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_draw,
};

static Status give_up(ChainJob *job, Duties *duties, Error *err) {
    (void)job;
    Seat *seat = &duties->seat;
    seat->does_without_secret = true;
    TRY(read_settled(seat, err));
    TRY(seat_check_taken(seat, err));
    TRY(open_before_the_end(seat, err));
    const bool is_alone = seat->state.stage == STAGE_SEATING;
    if (seat->state.stage != STAGE_OVER)
        TRY(seat_send(seat, is_alone ? "cancel(uint256)" : "resign(uint256)", err));
    return do_duties(duties, err);
}

static Status run_resign(Invocation *call, Error *err) { return run(call, give_up, err); }

const Command command_chain_resign = {
    .name = "chain resign",
    .synopsis = "GAME",
    .summary = "Resign, or cancel a game that nobody has joined and get the stake back",
    .example = "plykiln-engine chain resign 1 --keys bob",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_resign,
};

/* Unseen, the turn can pass once each way, and a window follows the end. An offer has no limit. */
static void note_how_long_needed(const Seat *seat) {
    const GameState *state = &seat->state;
    Session *s = seat->session;
    const double rest_s = (double)state->players[WHITE].clock_s +
                          (double)state->players[BLACK].clock_s + state->terms.increment_s +
                          2.0 * state->terms.window_s;
    const bool is_offer = state->stage == STAGE_SEATING && state->deadline_s == 0;
    s->needed_until_s =
        is_offer ? 0 : clock_now_s() + (double)blocks_time_left_s(s, state->deadline_s) + rest_s;
}

static Status play_step(void *subject, DriveStep *step, Error *err) {
    Duties *duties = subject;
    Seat *seat = &duties->seat;
    if (!seat_is_taken(seat)) TRY(sit_down(seat, err));
    TRY(duty_step(duties, step, err));
    note_how_long_needed(seat);
    return OK;
}

static Status play_with(Chooser *chooser, Duties *duties, Error *err) {
    TRY(seat_refresh(&duties->seat, err));
    note_how_long_needed(&duties->seat);
    const ChooserOptions *options = &chooser->options;
    if (duties->seat.state.terms.is_seeded && (options->movetime_ms || options->search.threads > 1))
        log_warning("moves chosen by time or with several threads will not pass an audit");
    duties->chooser = chooser;
    return drive_to_the_end(duties->seat.session, play_step, duties, err);
}

static Status play_game(ChainJob *job, Duties *duties, Error *err) {
    Chooser chooser;
    Status status = flags_open_chooser(job->call, &chooser, err);
    if (status == OK) status = play_with(&chooser, duties, err);
    duties->chooser = NULL;
    chooser_close(&chooser);
    return status;
}

static Status run_play(Invocation *call, Error *err) { return run(call, play_game, err); }

const Command command_chain_play = {
    .name = "chain play",
    .synopsis = "GAME [--net NET | --fhe URL]",
    .summary = "Play a game to its end with a net, joining it first if need be",
    .details = "It claims whatever falls due. If it is stopped, the same command carries on.\n"
               "--seed seeds sampled moves in a game without committed seeds, and nothing secret.",
    .example = "plykiln-engine chain play 1 --keys alice --nodes 100000\n"
               "plykiln-engine chain play 1 --keys bob --fhe http://127.0.0.1:8080",
    .options = (const Option[]){PLAY_OPTIONS, {0}},
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_play,
};
