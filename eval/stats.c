#include "base/json.h"
#include "base/number_list.h"
#include "eval/commands.h"
#include "eval/verdict.h"

static struct { const char *pentanomial, *wdl; } args;

static const Option options[] = {
    {"pentanomial", 0, "LL,LD,DD,WD,WW", "Pairs of games; DD includes a win and a loss",
     OPTION_TEXT(&args.pentanomial)},
    {"wdl", 0, "W,D,L", "Single games", OPTION_TEXT(&args.wdl)},
    SPRT_OPTIONS,
    {0},
};

static Status read_outcomes(Outcomes *outcomes, Error *err) {
    *outcomes = (Outcomes){PENTANOMIAL};
    if (!args.pentanomial == !args.wdl)
        return error_set(err, ERR_USAGE, "give either --pentanomial or --wdl");
    if (args.pentanomial)
        return parse_count_list("pentanomial", "LL,LD,DD,WD,WW", args.pentanomial, outcomes->counts,
                                err);
    int64_t wdl[TRINOMIAL];
    TRY(parse_count_list("wdl", "W,D,L", args.wdl, wdl, err));
    *outcomes = (Outcomes){TRINOMIAL, {wdl[2], wdl[1], wdl[0]}};
    return OK;
}

static Status run(Invocation *call, Error *err) {
    Outcomes outcomes;
    const Sprt *sprt;
    TRY(read_outcomes(&outcomes, err));
    TRY(sprt_from_args(&sprt, err));
    if (call->json) return json_print_line(stdout, verdict_json(&outcomes, sprt), err);
    verdict_print(&outcomes, sprt);
    return OK;
}

const Command command_stats = {
    .name = "stats",
    .synopsis = "(--pentanomial LL,LD,DD,WD,WW | --wdl W,D,L)",
    .summary = "Work out Elo, error bars and the LLR from counts of results",
    .example = "plykiln-eval stats --pentanomial 12,210,480,260,19 --sprt 0,5",
    .options = options,
    .run = run,
};
