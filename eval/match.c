#include <inttypes.h>

#include "eval/commands.h"
#include "eval/contest.h"
#include "eval/field.h"
#include "eval/forfeits.h"
#include "eval/match_args.h"
#include "eval/verdict.h"

enum { EXIT_H0 = 3, EXIT_UNDECIDED = 4 };

static void print_result(const Pairing *pairing, const MatchResult *result, const Sprt *sprt) {
    const int64_t *games = result->games.counts, *pairs = result->pairs.counts;
    printf("Match     %s against %s\n", pairing->first->name, pairing->second->name);
    printf("Games     %" PRId64 ": +%" PRId64 " =%" PRId64 " -%" PRId64,
           outcomes_total(&result->games), games[2], games[1], games[0]);
    if (outcomes_total(&result->games) > 0)
        printf(" (%.1f%%)", 100 * stats_estimate(&result->games).score);
    if (result->resumed)
        printf(", %" PRId64 " from an earlier run",
               MIN(result->resumed, outcomes_total(&result->games)));
    printf("\nPairs     LL %" PRId64 ", LD %" PRId64 ", DD or WL %" PRId64 ", WD %" PRId64
           ", WW %" PRId64 "\n",
           pairs[0], pairs[1], pairs[2], pairs[3], pairs[4]);
    const bool is_void = contest_check_forfeits(pairing, result, NULL) != OK;
    verdict_print(&result->pairs, is_void ? NULL : sprt);
    if (is_void) puts("Verdict   none: too many forfeits");
    forfeits_print(pairing->first, result->forfeits[0]);
    forfeits_print(pairing->second, result->forfeits[1]);
}

static Status play(Contest *contest, Entrant **entrants, Invocation *call, Error *err) {
    for (int i = 0; i < 2; i++)
        TRY(field_open_entrant(call->operands[i], &contest->limit, &entrants[i], err));
    entrants_name_apart(entrants, 2);
    const Pairing pairing = {entrants[0], entrants[1], "match", "games.jsonl"};
    const Sprt *sprt = contest->match.sprt;
    MatchResult result;
    json_t *summary;
    TRY(contest_play(contest, &pairing, &result, &summary, err));
    if (!call->json) print_result(&pairing, &result, sprt);
    TRY(contest_publish(contest, summary, call->json, err));
    if (sprt && result.verdict != VERDICT_H1)
        call->exit_code = result.verdict == VERDICT_H0 ? EXIT_H0 : EXIT_UNDECIDED;
    TRY(check_not_interrupted(err));
    return contest_check_forfeits(&pairing, &result, err);
}

static Status run(Invocation *call, Error *err) {
    Contest contest;
    Entrant *entrants[2] = {NULL};
    Status status = contest_open(&contest, "match", call, err);
    if (status == OK) status = play(&contest, entrants, call, err);
    entrant_close(entrants[0]);
    entrant_close(entrants[1]);
    contest_close(&contest);
    return status;
}

const Command command_match = {
    .name = "match",
    .synopsis = "PLAYER PLAYER --games N (--nodes N | --movetime MS | --tc 8+0.08)",
    .summary = "Play two nets or engines against each other",
    .details = PLAYER_HELP
    "\n\nResults are from the first player's side. With --sprt the exit code is 0 if H1 is\n"
    "accepted, 3 if H0 is, and 4 if the games or the openings run out first.",
    .example =
        "plykiln-eval match run/last.h5 run/best.h5 --nodes 64 --sprt 0,10 --out regression\n"
        "plykiln-eval match net.safetensors uci:stockfish,UCI_LimitStrength=true,UCI_Elo=2000 --tc "
        "8+0.08",
    .shared_options = contest_options,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
