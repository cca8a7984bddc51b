/* tournament_drive.c: takes an account through a tournament. Declared in tournament.h. */
#include <stdlib.h>

#include "chain/client/tournament.h"

typedef struct {
    Duties duties;
    bool is_done; /* Over, with nothing more owed by or to this account. */
} RoundPairing;

typedef struct {
    Session *session;
    Chooser *chooser;
    Tournament tournament;
    RoundPairing pairings[TOURNAMENT_MAX_GAMES]; /* In the order of the tournament's games. */
    size_t pairing_count;
} TournamentDrive;

static Status add_pairings(TournamentDrive *run, Error *err) {
    while (run->pairing_count < run->tournament.game_count) {
        Duties *duties = &run->pairings[run->pairing_count].duties;
        duties->seat = (Seat){run->session, run->tournament.games[run->pairing_count]};
        TRY(seat_refresh(&duties->seat, err));
        if (duties->seat.side != NO_SIDE) duties->chooser = run->chooser;
        run->pairing_count++;
    }
    return OK;
}

static bool is_over(const RoundPairing *pairing) {
    return pairing->duties.seat.state.stage == STAGE_OVER;
}

/* Steps the account's own games, or else the others, and says whether any is not yet over. */
static Status step_games(TournamentDrive *run, bool own, bool *acted, bool *in_progress,
                         Error *err) {
    for (size_t i = 0; i < run->pairing_count; i++) {
        RoundPairing *pairing = &run->pairings[i];
        if (pairing->is_done || (pairing->duties.seat.side != NO_SIDE) != own) continue;
        const bool was_over = is_over(pairing);
        Turn step;
        TRY(duty_step(&pairing->duties, &step, err));
        if (!was_over && is_over(pairing) && pairing->duties.chooser)
            chooser_end_game(run->chooser);
        pairing->is_done = step == STEP_DONE;
        *acted |= step == STEP_ACTED;
        *in_progress |= !is_over(pairing);
    }
    return OK;
}

static Status step_tournament(TournamentDrive *run, bool *acted, Error *err) {
    Session *s = run->session;
    const Tournament *t = &run->tournament;
    TRY(tournament_read(s, t->id, &run->tournament, err));
    const size_t known = run->pairing_count;
    TRY(add_pairings(run, err));
    if (t->stage > TOURNAMENT_RUNNING || run->pairing_count > known) {
        *acted |= run->pairing_count > known;
        return OK;
    }
    const bool is_full = t->player_count == (size_t)t->format.seats;
    const ContractCall advance = {CONTRACT_TOURNAMENTS, "advance(uint256,uint256)",
                                  ABI_ARGUMENTS(abi_u64(t->id), abi_u64((uint64_t)t->round))};
    const ContractCall call_off = {CONTRACT_TOURNAMENTS, "call_off(uint256)",
                                   ABI_ARGUMENTS(abi_u64(t->id))};
    bool done = false;
    if (is_full || session_may_be_past(s, t->entry_deadline_s))
        TRY(session_try(s, is_full ? &advance : &call_off, &done, err));
    *acted |= done;
    return OK;
}

static Status step_run(void *subject, Turn *step, Error *err) {
    TournamentDrive *run = subject;
    bool acted = false, in_progress = false;
    TRY(step_games(run, true, &acted, &in_progress, err));
    if (!in_progress || !run->chooser) TRY(step_games(run, false, &acted, &in_progress, err));
    if (!in_progress) TRY(step_tournament(run, &acted, err));
    bool done = run->tournament.stage > TOURNAMENT_RUNNING;
    for (size_t i = 0; i < run->pairing_count; i++) done &= run->pairings[i].is_done;
    *step = done ? STEP_DONE : acted ? STEP_ACTED : STEP_WAITING;
    return OK;
}

Status tournament_drive(Session *s, uint64_t id, Chooser *chooser, Error *err) {
    TournamentDrive *run = calloc(1, sizeof *run);
    if (!run) return error_no_memory(err);
    run->session = s;
    run->chooser = chooser;
    run->tournament.id = id;
    const Status status = session_drive(s, step_run, run, chooser != NULL, err);
    for (size_t i = 0; i < run->pairing_count; i++) seat_close(&run->pairings[i].duties.seat);
    free(run);
    return status;
}
