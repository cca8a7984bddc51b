/* stats.h: Elo estimates and the sequential test, by fishtest's definitions (docs/statistics.md).
 * Everything is from the first player's side. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { TRINOMIAL = 3, PENTANOMIAL = 5 };

/* The quantile of the normal distribution that leaves 2.5% in each tail. */
#define Z_95 1.959963984540054

/* counts[i] games, or pairs of games, ended with i half points. */
typedef struct {
    int kinds; /* TRINOMIAL for games, PENTANOMIAL for pairs. */
    int64_t counts[PENTANOMIAL];
} Outcomes;

/* What the outcomes cannot support is NAN: an Elo at a score of 0 or 1, and all that needs a
 * variance when there is none. Errors are half the width of a 95% interval. */
typedef struct {
    double score; /* 0 to 1 */
    double elo, elo_err95;
    double nelo, nelo_err95;
    double los_pct;
    double elo_bound95; /* Only at a score of 1, a lower bound; and at 0, an upper one. */
} Estimate;

int64_t outcomes_total(const Outcomes *outcomes);
Estimate stats_estimate(const Outcomes *outcomes);
double stats_score_of_elo(double elo);

typedef enum { ELO_NORMALIZED, ELO_LOGISTIC } EloModel;

/* Beyond this many Elo, a hypothesis is refused: no distribution of outcomes may fit it. */
#define SPRT_MAX_ELO 200.0

typedef struct {
    double elo0, elo1;  /* The hypotheses; elo0 < elo1. */
    double alpha, beta; /* The probabilities of wrongly accepting H1, and H0. */
    EloModel model;
} Sprt;

typedef enum { VERDICT_UNDECIDED, VERDICT_H0, VERDICT_H1 } Verdict;

/* The log of the likelihood ratio between the likeliest distributions under H1 and under H0. */
double sprt_llr(const Sprt *sprt, const Outcomes *outcomes);
double sprt_lower_bound(const Sprt *sprt);
double sprt_upper_bound(const Sprt *sprt);
Verdict sprt_verdict(const Sprt *sprt, double llr);
const char *verdict_name(Verdict verdict); /* "H0", "H1" or "undecided" */
