/* tournament_drive.c: takes an account through a tournament. Declared in tournament.h. */
#include <stdlib.h>

#include "chain/client/tournament.h"

typedef struct {
    Duties duties;
    bool is_done;        /* Over, with nothing more owed by or to this account. */
    uint64_t done_block; /* The tip when it was first found so. */
} RoundPairing;

typedef struct {
    Session *session;
    Chooser *chooser;
    Tournament tournament;
    bool was_read;                               /* So a node that does not know it is behind. */
    RoundPairing pairings[TOURNAMENT_MAX_GAMES]; /* In the order of the tournament's games. */
    size_t pairing_count;
} TournamentDrive;

static void keep_pairings(TournamentDrive *run, size_t count) {
    while (run->pairing_count > count) {
        RoundPairing *pairing = &run->pairings[--run->pairing_count];
        seat_close(&pairing->duties.seat);
        *pairing = (RoundPairing){0};
    }
}

/* A reorganisation can take back a round, or give its games other ids. */
static void drop_stale_pairings(TournamentDrive *run) {
    size_t same = 0;
    while (same < MIN(run->pairing_count, run->tournament.game_count) &&
           run->pairings[same].duties.seat.id == run->tournament.games[same])
        same++;
    keep_pairings(run, same);
}

static bool is_confirmed(const TournamentDrive *run, const RoundPairing *pairing) {
    return pairing->is_done && run->session->tip.number >= pairing->done_block + CONFIRMATIONS;
}

static Status add_pairings(TournamentDrive *run, Error *err) {
    while (run->pairing_count < run->tournament.game_count) {
        Duties *duties = &run->pairings[run->pairing_count].duties;
        duties->seat = (Seat){run->session, run->tournament.games[run->pairing_count]};
        const Status status = seat_refresh(&duties->seat, err);
        /* The tournament names the game, so a node that lacks it is behind. */
        TRY(status == ERR_FORMAT ? ERR_NODE : status);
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
        if (is_confirmed(run, pairing) || (pairing->duties.seat.side != NO_SIDE) != own) continue;
        const bool was_over = is_over(pairing);
        DriveStep step;
        Status status = duty_step(&pairing->duties, &step, err);
        if (pairing->duties.seat.is_renumbered) status = ERR_NODE;
        if (status == ERR_NODE) keep_pairings(run, i); /* They are read afresh. */
        TRY(status);
        if (!was_over && is_over(pairing) && pairing->duties.chooser)
            chooser_end_game(run->chooser);
        if (!pairing->is_done) pairing->done_block = run->session->tip.number;
        pairing->is_done = step == STEP_DONE;
        *acted |= step == STEP_ACTED;
        *in_progress |= !is_over(pairing);
    }
    return OK;
}

static Status step_tournament(TournamentDrive *run, bool *acted, Error *err) {
    Session *s = run->session;
    const Tournament *t = &run->tournament;
    const Status status = tournament_read(s, t->id, &run->tournament, err);
    TRY(status == ERR_FORMAT && run->was_read ? ERR_NODE : status);
    run->was_read = true;
    drop_stale_pairings(run);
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
    if (!is_full) TRY(blocks_wake(s, t->entry_deadline_s, t->format.entry_s, &done, err));
    if (!done && (is_full || blocks_are_past(s, t->entry_deadline_s)))
        TRY(session_try(s, is_full ? &advance : &call_off, &done, err));
    *acted |= done;
    return OK;
}

static Status step_run(void *subject, DriveStep *step, Error *err) {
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
    const Status status = (chooser ? drive_to_the_end : drive_while_due)(s, step_run, run, err);
    keep_pairings(run, 0);
    free(run);
    return status;
}
