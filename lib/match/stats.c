#include "match/stats.h"

#include <math.h>

/* Turns a t-value per game into normalised Elo: the slope of the Elo curve at a level score. */
#define NELO_PER_T (800.0 / M_LN10)
/* Stands in for a count of zero, so that every hypothesis has a likeliest distribution. */
#define EMPTY_COUNT 1e-3

/* Outcome i has the score i / (kinds - 1). */
typedef struct {
    int kinds;
    double p[PENTANOMIAL];
} Distribution;

static double score_at(const Distribution *d, int i) { return (double)i / (d->kinds - 1); }

static double mean_of(const Distribution *d) {
    double mean = 0;
    for (int i = 0; i < d->kinds; i++) mean += d->p[i] * score_at(d, i);
    return mean;
}

static double deviation_of(const Distribution *d) {
    const double mean = mean_of(d);
    double variance = 0;
    for (int i = 0; i < d->kinds; i++) variance += d->p[i] * pow(score_at(d, i) - mean, 2);
    return sqrt(variance);
}

/* Returns the sum of the counts, with empty_count for each that is zero. */
static double observe(const Outcomes *outcomes, double empty_count, Distribution *d) {
    double total = 0;
    *d = (Distribution){.kinds = outcomes->kinds};
    for (int i = 0; i < d->kinds; i++) {
        d->p[i] = outcomes->counts[i] > 0 ? (double)outcomes->counts[i] : empty_count;
        total += d->p[i];
    }
    for (int i = 0; i < d->kinds; i++) d->p[i] /= total;
    return total;
}

/* A pair's mean score varies less than a game's by this factor, if the games are independent. */
static double games_scale(const Distribution *d) { return d->kinds == PENTANOMIAL ? M_SQRT2 : 1; }

int64_t outcomes_total(const Outcomes *outcomes) {
    int64_t total = 0;
    for (int i = 0; i < outcomes->kinds; i++) total += outcomes->counts[i];
    return total;
}

static bool outcomes_vary(const Outcomes *outcomes) {
    int seen = 0;
    for (int i = 0; i < outcomes->kinds; i++) seen += outcomes->counts[i] > 0;
    return seen > 1;
}

double stats_score_of_elo(double elo) { return 1 / (1 + pow(10, -elo / 400)); }

static double elo_of_score(double score) {
    return score > 0 && score < 1 ? 400 * log10(score / (1 - score)) : NAN;
}

/* An interval that runs off the score's range has no end in Elo. The curve's slope at the score
 * then gives the error instead. */
static double elo_error(double score, double margin) {
    const double width = elo_of_score(score + margin) - elo_of_score(score - margin);
    return isnan(width) ? margin * 400 / (M_LN10 * score * (1 - score)) : width / 2;
}

Estimate stats_estimate(const Outcomes *outcomes) {
    Estimate e = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (outcomes_total(outcomes) == 0) return e;
    Distribution seen;
    const double count = observe(outcomes, 0, &seen);
    e.score = mean_of(&seen);
    e.elo = elo_of_score(e.score);
    /* A true score s gives a clean sweep with a probability of at most s^count. */
    if (isnan(e.elo)) e.elo_bound95 = (2 * e.score - 1) * elo_of_score(pow(0.05, 1 / count));
    if (!outcomes_vary(outcomes)) return e;

    const double deviation = deviation_of(&seen), standard_error = deviation / sqrt(count);
    const double nelo_per_point = NELO_PER_T / (deviation * games_scale(&seen));
    e.elo_err95 = elo_error(e.score, Z_95 * standard_error);
    e.nelo = (e.score - 0.5) * nelo_per_point;
    e.nelo_err95 = Z_95 * standard_error * nelo_per_point;
    e.los_pct = 50 * erfc((0.5 - e.score) / (standard_error * M_SQRT2));
    return e;
}

/* The distribution likeliest to have given `seen`, among those where the mean of a[] is zero. It
 * is seen[i] / (1 + x a[i]), with a Lagrange multiplier x that bisection finds: the constraint
 * falls steadily between the two poles. */
static Distribution likeliest_with_zero_mean(const Distribution *seen, const double *a) {
    double low = -INFINITY, high = INFINITY, x = 0;
    for (int i = 0; i < seen->kinds; i++) {
        if (a[i] > 0) low = fmax(low, -1 / a[i]);
        if (a[i] < 0) high = fmin(high, -1 / a[i]);
    }
    for (int step = 0; step < 64; step++) {
        x = (low + high) / 2;
        double constraint = 0;
        for (int i = 0; i < seen->kinds; i++) constraint += seen->p[i] * a[i] / (1 + x * a[i]);
        *(constraint > 0 ? &low : &high) = x;
    }
    Distribution fit = *seen;
    for (int i = 0; i < seen->kinds; i++) fit.p[i] /= 1 + x * a[i];
    return fit;
}

static Distribution likeliest_with_score(const Distribution *seen, double score) {
    double a[PENTANOMIAL] = {0};
    for (int i = 0; i < seen->kinds; i++) a[i] = score_at(seen, i) - score;
    return likeliest_with_zero_mean(seen, a);
}

/* mean - 1/2 = t * deviation is not linear in the probabilities, so it is linearised around the
 * last fit until the fit stands still. */
static Distribution likeliest_with_t_value(const Distribution *seen, double t) {
    Distribution fit = {.kinds = seen->kinds};
    for (int i = 0; i < seen->kinds; i++) fit.p[i] = 1.0 / seen->kinds;
    double moved = 1;
    for (int round = 0; round < 50 && moved > 1e-10; round++) {
        const double mean = mean_of(&fit), deviation = deviation_of(&fit);
        double a[PENTANOMIAL] = {0};
        for (int i = 0; i < seen->kinds; i++) {
            const double z = (score_at(seen, i) - mean) / deviation;
            a[i] = score_at(seen, i) - 0.5 - t * deviation * (1 + z * z) / 2;
        }
        const Distribution next = likeliest_with_zero_mean(seen, a);
        moved = 0;
        for (int i = 0; i < seen->kinds; i++) moved = fmax(moved, fabs(next.p[i] - fit.p[i]));
        fit = next;
    }
    return fit;
}

static Distribution likeliest_with_elo(const Distribution *seen, EloModel model, double elo) {
    if (model == ELO_LOGISTIC) return likeliest_with_score(seen, stats_score_of_elo(elo));
    return likeliest_with_t_value(seen, elo / NELO_PER_T * games_scale(seen));
}

double sprt_llr(const Sprt *sprt, const Outcomes *outcomes) {
    if (outcomes_total(outcomes) == 0) return 0;
    Distribution seen;
    const double count = observe(outcomes, EMPTY_COUNT, &seen);
    const Distribution h0 = likeliest_with_elo(&seen, sprt->model, sprt->elo0);
    const Distribution h1 = likeliest_with_elo(&seen, sprt->model, sprt->elo1);
    double per_outcome = 0;
    for (int i = 0; i < seen.kinds; i++) per_outcome += seen.p[i] * log(h1.p[i] / h0.p[i]);
    return count * per_outcome;
}

double sprt_lower_bound(const Sprt *sprt) { return log(sprt->beta / (1 - sprt->alpha)); }
double sprt_upper_bound(const Sprt *sprt) { return log((1 - sprt->beta) / sprt->alpha); }

Verdict sprt_verdict(const Sprt *sprt, double llr) {
    if (llr >= sprt_upper_bound(sprt)) return VERDICT_H1;
    return llr <= sprt_lower_bound(sprt) ? VERDICT_H0 : VERDICT_UNDECIDED;
}

const char *verdict_name(Verdict verdict) {
    return verdict == VERDICT_H1 ? "H1" : verdict == VERDICT_H0 ? "H0" : "undecided";
}
