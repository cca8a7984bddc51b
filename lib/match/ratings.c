/* The Bradley-Terry model by Newton's method. The errors are the sandwich estimate over pairs of
 * games, so that draws and lopsided openings narrow them as they do a match's. */
#include "match/ratings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ELO_PER_LOGIT (400 / M_LN10)
enum { MAX_PLAYERS = RATINGS_MAX_PLAYERS };

typedef struct {
    const Encounter *encounters;
    size_t count;
    int players;
    bool reaches[MAX_PLAYERS][MAX_PLAYERS]; /* Through a chain of players who took points. */
    double strength[MAX_PLAYERS];           /* In logits, with a mean of zero. */
    double gradient[MAX_PLAYERS];
    double inverse[MAX_PLAYERS][MAX_PLAYERS]; /* Of the information matrix. */
} Problem;

/* One encounter against the current strengths. */
typedef struct {
    double surplus, information, variance;
} Residual;

static void find_chains(Problem *p, bool need_points) {
    memset(p->reaches, 0, sizeof p->reaches);
    for (size_t i = 0; i < p->count; i++) {
        const Encounter *e = &p->encounters[i];
        const int64_t total = outcomes_total(&e->pairs);
        p->reaches[e->first][e->second] |= total > (need_points ? e->pairs.counts[0] : 0);
        p->reaches[e->second][e->first] |= total > (need_points ? e->pairs.counts[4] : 0);
    }
    for (int via = 0; via < p->players; via++)
        for (int a = 0; a < p->players; a++)
            for (int b = 0; b < p->players; b++)
                p->reaches[a][b] |= p->reaches[a][via] && p->reaches[via][b];
}

static bool needs_assumed_draw(const Problem *p, const Encounter *e) {
    return outcomes_total(&e->pairs) > 0 &&
           !(p->reaches[e->first][e->second] && p->reaches[e->second][e->first]);
}

static void add_results(Residual *r, double times, double games, double points, double expected) {
    const double surplus = points - games * expected;
    r->surplus += times * surplus;
    r->information += times * games * expected * (1 - expected);
    r->variance += times * surplus * surplus;
}

static Residual residual_of(const Problem *p, const Encounter *e) {
    const double expected = 1 / (1 + exp(p->strength[e->second] - p->strength[e->first]));
    Residual r = {0};
    for (int half_points = 0; half_points < PENTANOMIAL; half_points++)
        add_results(&r, (double)e->pairs.counts[half_points], 2, half_points / 2.0, expected);
    if (needs_assumed_draw(p, e)) add_results(&r, 1, 1, 0.5, expected);
    return r;
}

/* Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting. */
static void invert(double m[][MAX_PLAYERS], int n) {
    for (int k = 0; k < n; k++) {
        const double pivot = m[k][k];
        m[k][k] = 1;
        for (int j = 0; j < n; j++) m[k][j] /= pivot;
        for (int i = 0; i < n; i++) {
            if (i == k) continue;
            const double factor = m[i][k];
            m[i][k] = 0;
            for (int j = 0; j < n; j++) m[i][j] -= factor * m[k][j];
        }
    }
}

/* Returns the largest change. */
static double newton_step(Problem *p) {
    /* Games say nothing of the mean. A one in every cell pins it, and changes no difference. */
    for (int a = 0; a < p->players; a++) {
        p->gradient[a] = 0;
        for (int b = 0; b < p->players; b++) p->inverse[a][b] = 1;
    }
    for (size_t i = 0; i < p->count; i++) {
        const int a = p->encounters[i].first, b = p->encounters[i].second;
        const Residual r = residual_of(p, &p->encounters[i]);
        p->gradient[a] += r.surplus;
        p->gradient[b] -= r.surplus;
        p->inverse[a][a] += r.information;
        p->inverse[b][b] += r.information;
        p->inverse[a][b] -= r.information;
        p->inverse[b][a] -= r.information;
    }
    invert(p->inverse, p->players);
    double step[MAX_PLAYERS] = {0}, largest = 0;
    for (int a = 0; a < p->players; a++) {
        for (int b = 0; b < p->players; b++) step[a] += p->inverse[a][b] * p->gradient[b];
        largest = fmax(largest, fabs(step[a]));
    }
    for (int a = 0; a < p->players; a++) p->strength[a] += step[a] / fmax(1, largest);
    return largest;
}

/* How far one more point for the encounter's first player would move a strength. */
static double influence(const Problem *p, const Encounter *e, int player) {
    return player == NO_ANCHOR ? 0 : p->inverse[player][e->first] - p->inverse[player][e->second];
}

static double error_of(const Problem *p, int player, int anchor) {
    double variance = 0;
    for (size_t i = 0; i < p->count; i++) {
        const Encounter *e = &p->encounters[i];
        variance +=
            residual_of(p, e).variance * pow(influence(p, e, player) - influence(p, e, anchor), 2);
    }
    return variance > 1e-16 ? Z_95 * sqrt(variance) * ELO_PER_LOGIT : NAN;
}

static Status solve(Problem *p, RatingFit *fit, Error *err) {
    find_chains(p, false);
    for (int a = 1; a < p->players; a++)
        if (!p->reaches[0][a])
            return error_set(err, ERR_NUMERIC, "no pair of games links players 1 and %d", a + 1);
    find_chains(p, true);
    for (int round = 0; round < 500 && newton_step(p) > 1e-10; round++) {
    }

    const double origin = fit->anchor == NO_ANCHOR ? 0 : p->strength[fit->anchor];
    for (int a = 0; a < p->players; a++)
        fit->ratings[a] = (Rating){fit->anchor_elo + (p->strength[a] - origin) * ELO_PER_LOGIT,
                                   error_of(p, a, fit->anchor)};
    fit->assumed_draws = false;
    for (size_t i = 0; i < p->count; i++)
        fit->assumed_draws |= needs_assumed_draw(p, &p->encounters[i]);
    return OK;
}

Status ratings_fit(const Encounter *encounters, size_t count, RatingFit *fit, Error *err) {
    Problem *p = calloc(1, sizeof *p);
    if (!p) return error_no_memory(err);
    p->encounters = encounters;
    p->count = count;
    p->players = fit->player_count;
    const Status status = solve(p, fit, err);
    free(p);
    return status;
}

void ratings_rank(const Rating *ratings, int count, int *order) {
    for (int player = 0; player < count; player++) {
        int at = player;
        for (; at > 0 && ratings[order[at - 1]].elo < ratings[player].elo; at--)
            order[at] = order[at - 1];
        order[at] = player;
    }
}
