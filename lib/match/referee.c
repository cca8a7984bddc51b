#include "match/referee.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "chess/record.h"

const char *const forfeit_names[FORFEIT_COUNT + 1] = {"none",         "crash", "stall", "time",
                                                      "illegal_move", "flood", NULL};

typedef struct {
    const Rules *rules;
    Player *const *players;
    Scoresheet *sheet;
    double left_ms[COLOR_COUNT];
    int64_t moves_made[COLOR_COUNT];
    ScoreRuns scores;
} Referee;

static Outcome win_for(Color side) {
    return side == WHITE ? OUTCOME_WHITE_WINS : OUTCOME_BLACK_WINS;
}
static const Limit *limit_of(const Referee *r, Color side) {
    return &r->players[side]->entrant->limit;
}

static void conclude(Scoresheet *sheet, Outcome outcome, const char *reason) {
    sheet->outcome = outcome;
    snprintf(sheet->reason, sizeof sheet->reason, "%.*s", (int)sizeof sheet->reason - 1, reason);
}

static void forfeit(Scoresheet *sheet, Color culprit, Forfeit cause, const char *reason) {
    const Color other = color_other(culprit);
    const bool spared = cause == FORFEIT_TIME && !board_can_mate(game_board(&sheet->game), other);
    sheet->forfeit = cause;
    sheet->culprit = culprit;
    conclude(sheet, spared ? OUTCOME_DRAW : win_for(other), reason);
}

/* A player's failure ends the game if the fault is its own, and is passed on otherwise. */
static Status judge_failure(Referee *r, Color side, Status status, const Error *err) {
    if (r->players[side]->forfeit == FORFEIT_NONE) return status;
    forfeit(r->sheet, side, r->players[side]->forfeit, err->message);
    return OK;
}

static void adjudicate(Referee *r) {
    const Rules *rules = r->rules;
    Scoresheet *sheet = r->sheet;
    const int64_t plies = (int64_t)(sheet->game.plies - sheet->book_plies);
    const Outcome outcome = adjudication_outcome(&r->scores, &rules->adjudication);
    if (outcome != OUTCOME_UNKNOWN)
        conclude(sheet, outcome,
                 outcome == OUTCOME_DRAW ? "both players saw a level game"
                                         : "both players saw a decisive lead");
    else if ((rules->max_moves && plies >= 2 * rules->max_moves) ||
             sheet->game.plies >= RECORD_MAX_PLIES)
        conclude(sheet, OUTCOME_DRAW, "the move limit");
    sheet->adjudicated = sheet->outcome != OUTCOME_UNKNOWN;
}

static bool is_over(Referee *r) {
    Scoresheet *sheet = r->sheet;
    if (sheet->outcome != OUTCOME_UNKNOWN) return true;
    const GameEnding ending = game_ending(&sheet->game);
    const Color last_mover = color_other(board_side(game_board(&sheet->game)));
    if (ending == GAME_ONGOING)
        adjudicate(r);
    else
        conclude(sheet, ending == GAME_CHECKMATE ? win_for(last_mover) : OUTCOME_DRAW,
                 game_ending_name(ending));
    return sheet->outcome != OUTCOME_UNKNOWN;
}

static Turn turn_of(const Referee *r, Color mover) {
    Turn turn = {&r->sheet->game, r->rules->chess960, .margin_ms = r->rules->time_margin_ms};
    for (int side = WHITE; side <= BLACK; side++) {
        /* An opponent without a clock is shown with the mover's. */
        const Color owner = limit_has_clock(limit_of(r, (Color)side)) ? (Color)side : mover;
        turn.time_ms[side] = (int64_t)r->left_ms[owner];
        turn.increment_ms[side] = limit_of(r, owner)->increment_ms;
    }
    const int64_t period = limit_of(r, mover)->period_moves;
    if (period) turn.moves_to_go = period - r->moves_made[mover] % period;
    return turn;
}

/* False if the flag has fallen. */
static bool press_clock(Referee *r, Color mover, double seconds) {
    const Limit *limit = limit_of(r, mover);
    if (!limit_has_clock(limit)) return true;
    const double left_ms = r->left_ms[mover] - seconds * 1000;
    const bool new_period =
        limit->period_moves && ++r->moves_made[mover] % limit->period_moves == 0;
    r->left_ms[mover] =
        fmax(left_ms, 0) + (double)(limit->increment_ms + (new_period ? limit->base_ms : 0));
    return left_ms >= (double)-r->rules->time_margin_ms;
}

static Status play_move(Referee *r, Error *err) {
    Scoresheet *sheet = r->sheet;
    const Color mover = board_side(game_board(&sheet->game));
    const size_t index = sheet->game.plies - sheet->book_plies;
    TRY(array_reserve(&sheet->notes, &sheet->note_capacity, index + 1, sizeof(Note), err));
    Note *note = &sheet->notes[index];
    const Turn turn = turn_of(r, mover);

    const double start_s = clock_now_s();
    const Status status = r->players[mover]->choose(r->players[mover], &turn, &note->choice, err);
    note->seconds = clock_now_s() - start_s;
    if (status != OK) return judge_failure(r, mover, status, err);
    if (!press_clock(r, mover, note->seconds)) {
        forfeit(sheet, mover, FORFEIT_TIME, "ran out of time");
        return OK;
    }
    adjudication_count(&r->scores, &r->rules->adjudication, game_board(&sheet->game),
                       &note->choice);
    return game_push(&sheet->game, note->choice.move, err);
}

Status referee_play(const Rules *rules, Player *const players[COLOR_COUNT], uint64_t seed,
                    Scoresheet *sheet, Error *err) {
    Referee r = {rules, players, sheet};
    sheet->book_plies = sheet->game.plies;
    for (int side = WHITE; side <= BLACK; side++) {
        const Limit *limit = limit_of(&r, (Color)side);
        r.left_ms[side] = (double)(limit->base_ms + limit->increment_ms);
        const Status status =
            players[side]->new_game(players[side], rng_mix(seed + (uint64_t)side), err);
        if (status != OK) return judge_failure(&r, (Color)side, status, err);
    }
    while (!is_over(&r)) TRY(play_move(&r, err));
    return OK;
}

void scoresheet_free(Scoresheet *sheet) {
    game_free(&sheet->game);
    free(sheet->notes);
}
