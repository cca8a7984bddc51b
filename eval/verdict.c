#include "eval/verdict.h"

#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "base/number_list.h"
#include "eval/text/table.h"

SprtArgs sprt_args = {.model = ELO_NORMALIZED, .alpha = 0.05, .beta = 0.05};
const char *const elo_model_names[] = {
    [ELO_NORMALIZED] = "normalized", [ELO_LOGISTIC] = "logistic", NULL};

Status sprt_from_args(const Sprt **sprt, Error *err) {
    static Sprt parsed;
    *sprt = NULL;
    if (!sprt_args.hypotheses) return OK;
    double elo[2];
    TRY(parse_real_list("sprt", "ELO0,ELO1", sprt_args.hypotheses, elo, err));
    if (elo[0] >= elo[1] || elo[0] < -SPRT_MAX_ELO || elo[1] > SPRT_MAX_ELO)
        return error_set(err, ERR_USAGE,
                         "--sprt needs ELO0 below ELO1, and both within %.0f of zero",
                         SPRT_MAX_ELO);
    parsed = (Sprt){elo[0], elo[1], sprt_args.alpha, sprt_args.beta, (EloModel)sprt_args.model};
    *sprt = &parsed;
    return OK;
}

static void print_elo(const char *label, double elo, double error) {
    if (isnan(elo))
        printf("%-10s" NOT_ENOUGH_DATA "\n", label);
    else
        printf("%-10s%s%s\n", label, format_interval(elo, error, 2).text,
               isnan(error) ? " (" NOT_ENOUGH_DATA " for an error)" : "");
}

void verdict_print(const Outcomes *outcomes, const Sprt *sprt) {
    const Estimate e = stats_estimate(outcomes);
    if (isnan(e.elo_bound95))
        print_elo("Elo", e.elo, e.elo_err95);
    else
        printf("Elo       %s %.0f with 95%% confidence (" NOT_ENOUGH_DATA " for an estimate)\n",
               e.score > 0.5 ? "above" : "below", e.elo_bound95);
    print_elo("nElo", e.nelo, e.nelo_err95);
    if (isnan(e.los_pct))
        printf("LOS       " NOT_ENOUGH_DATA "\n");
    else
        printf("LOS       %.2f%%\n", e.los_pct);
    if (!sprt) return;
    const double llr = sprt_llr(sprt, outcomes);
    const Verdict verdict = sprt_verdict(sprt, llr);
    printf("LLR       %s (%.2f, %.2f) for %s Elo [%g, %g]\n", format_interval(llr, NAN, 2).text,
           sprt_lower_bound(sprt), sprt_upper_bound(sprt), elo_model_names[sprt->model], sprt->elo0,
           sprt->elo1);
    printf("Verdict   %s%s\n", verdict_name(verdict),
           verdict == VERDICT_UNDECIDED ? "" : " accepted");
}

static json_t *sprt_json(const Sprt *sprt) {
    return json_pack("{sf sf sf sf ss sf sf}", "elo0", sprt->elo0, "elo1", sprt->elo1, "alpha",
                     sprt->alpha, "beta", sprt->beta, "model", elo_model_names[sprt->model],
                     "lower", sprt_lower_bound(sprt), "upper", sprt_upper_bound(sprt));
}

json_t *verdict_json(const Outcomes *outcomes, const Sprt *sprt) {
    const Estimate e = stats_estimate(outcomes);
    const double llr = sprt ? sprt_llr(sprt, outcomes) : NAN;
    return json_pack(
        "{so so so so so so so so ss? so?}", "score", json_number_or_null(e.score), "elo",
        json_number_or_null(e.elo), "elo_err95", json_number_or_null(e.elo_err95), "elo_bound95",
        json_number_or_null(e.elo_bound95), "nelo", json_number_or_null(e.nelo), "nelo_err95",
        json_number_or_null(e.nelo_err95), "los_pct", json_number_or_null(e.los_pct), "llr",
        json_number_or_null(llr), "verdict", sprt ? verdict_name(sprt_verdict(sprt, llr)) : NULL,
        "sprt", sprt ? sprt_json(sprt) : NULL);
}
