/* tournament.c: the commands `chain tournament-*`. */
#include "chain/client/tournament.h"

#include "chain/cli/commands.h"
#include "chain/cli/flags.h"

enum { PERCENT_DECIMALS = 2 };

static struct {
    const char *fee, *prize, *prizes;
    int64_t seats, cycles;
    double entry_s;
} flags = {.prizes = "100", .seats = 4, .cycles = 1, .entry_s = 86400};

static Status report(ChainJob *job, Error *err) {
    Tournament t;
    TRY(tournament_read(&job->session, job->id, &t, err));
    job->report = tournament_json(&t);
    return job->report ? OK : error_no_memory(err);
}

static bool parse_prizes(const char *text, TournamentFormat *format) {
    uint64_t total = 0, last = PRIZE_WHOLE;
    for (int place = 0; place < MIN(PRIZE_PLACES, format->seats) && *text; place++) {
        const int length = (int)strcspn(text, ",");
        char percent[16];
        Word word;
        uint64_t share;
        if (snprintf(percent, sizeof percent, "%.*s", length, text) >= (int)sizeof percent ||
            !word_parse_decimal(percent, PERCENT_DECIMALS, &word) || !word_to_u64(word, &share) ||
            share > last)
            return false;
        format->prizes[place] = (int)share;
        total += last = share;
        text += length + (text[length] == ',');
    }
    return !*text && total == PRIZE_WHOLE;
}

static Status create(ChainJob *job, Error *err) {
    TournamentFormat format = {.seats = (int)flags.seats, .cycles = (int)flags.cycles};
    Terms terms;
    Word prize_wei;
    TRY(flags_read_terms(&terms, err));
    TRY(frame_ether("fee", flags.fee, &format.entry_fee_wei, err));
    TRY(frame_ether("prize", flags.prize, &prize_wei, err));
    TRY(frame_period("entry-time", flags.entry_s, 1, &format.entry_s, err));
    if (!parse_prizes(flags.prizes, &format))
        return error_set(err, ERR_USAGE,
                         "--prizes %s: expected percentages for up to %d places, which add up to "
                         "100 and never rise",
                         flags.prizes, MIN(PRIZE_PLACES, format.seats));
    TRY(tournament_create(&job->session, &format, &terms, prize_wei, &job->id, err));
    return report(job, err);
}

static Status run_create(Invocation *call, Error *err) {
    return frame_run(call, SESSION_SENDS, create, err);
}

const Command command_chain_tournament_create = {
    .name = "chain tournament-create",
    .synopsis = "[--seats N] [--fee ETHER]",
    .summary = "Announce a round robin with a prize pool, and print its id",
    .example = "plykiln-engine chain tournament-create --seats 4 --fee 0.1 --prizes 70,30 --sealed",
    .options =
        (const Option[]){
            {"seats", 0, "N", "Players (default 4)",
             OPTION_INT(&flags.seats, 2, TOURNAMENT_MAX_SEATS)},
            {"cycles", 0, "N", "Games between each pair (default 1)",
             OPTION_INT(&flags.cycles, 1, TOURNAMENT_MAX_CYCLES)},
            {"fee", 0, "ETHER", "What each player adds to the pool", OPTION_TEXT(&flags.fee)},
            {"prize", 0, "ETHER", "What you add to it", OPTION_TEXT(&flags.prize)},
            {"prizes", 0, "PCT,...", "The shares of up to four places (default 100)",
             OPTION_TEXT(&flags.prizes)},
            {"entry-time", 0, "TIME", "To fill the seats (default 1d)",
             OPTION_DURATION(&flags.entry_s)},
            TERMS_OPTIONS,
            {0}},
    .shared_options = frame_options,
    .refuses_seed = true,
    .run = run_create,
};

static Status pay_entry(ChainJob *job, Error *err) {
    Tournament t;
    TRY(session_settle(&job->session, err));
    TRY(tournament_read(&job->session, job->id, &t, err));
    if (address_find(t.players, t.player_count, job->session.account.address) >= 0) return OK;
    /* At worst a player loses the fee, and the stake and deposit of every game. */
    Word price_wei = t.format.entry_fee_wei;
    const uint64_t games = (uint64_t)t.format.cycles * (uint64_t)MAX(t.format.seats - 1, 0);
    if (!word_add_multiple(&price_wei, terms_price_wei(&t.terms), games))
        return error_set(err, ERR_LIMIT, "the tournament's stakes are out of range");
    TRY(frame_check_offer(price_wei, MIN(t.terms.base_s, t.terms.window_s), err));
    return tournament_enter(&job->session, &t, err);
}

static Status enter(ChainJob *job, Error *err) {
    TRY(pay_entry(job, err));
    return report(job, err);
}

static Status run_enter(Invocation *call, Error *err) {
    return frame_run(call, SESSION_SENDS, enter, err);
}

const Command command_chain_tournament_enter = {
    .name = "chain tournament-enter",
    .synopsis = "ID",
    .summary = "Take a seat in a tournament, paying its fee",
    .example = "plykiln-engine chain tournament-enter 1 --keys bob",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_enter,
};

static Status play(ChainJob *job, Error *err) {
    Chooser chooser;
    Status status = flags_open_chooser(job->call, &chooser, err);
    if (status == OK) status = pay_entry(job, err);
    if (status == OK) status = tournament_drive(&job->session, job->id, &chooser, err);
    chooser_close(&chooser);
    return status == OK ? report(job, err) : status;
}

static Status run_play(Invocation *call, Error *err) {
    return frame_run(call, SESSION_SENDS, play, err);
}

const Command command_chain_tournament_play = {
    .name = "chain tournament-play",
    .synopsis = "ID [--net NET | --fhe URL]",
    .summary = "Play every round with a net, entering first if need be",
    .details = "If it is stopped, the same command carries on.",
    .example = "plykiln-engine chain tournament-play 1 --keys bob --nodes 100000",
    .options = (const Option[]){PLAY_OPTIONS, {0}},
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_play,
};

static Status run_status(Invocation *call, Error *err) {
    return frame_run(call, SESSION_READS, report, err);
}

const Command command_chain_tournament_status = {
    .name = "chain tournament-status",
    .synopsis = "ID",
    .summary = "Show a tournament's standings and the ids of its games",
    .example = "plykiln-engine chain tournament-status 1",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_status,
};

static Status claim(ChainJob *job, Error *err) {
    TRY(tournament_drive(&job->session, job->id, NULL, err));
    return report(job, err);
}

static Status run_claim(Invocation *call, Error *err) {
    return frame_run(call, SESSION_SENDS, claim, err);
}

const Command command_chain_tournament_claim = {
    .name = "chain tournament-claim",
    .synopsis = "ID",
    .summary = "End games whose time is up, then start the next round or award the prizes",
    .details = "Anyone may. It calls off a tournament whose seats were not filled in time.",
    .example = "plykiln-engine chain tournament-claim 1 --keys alice",
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_claim,
};
