#include "eval/scoring/mean.h"

#include <math.h>

#include "match/stats.h"

static void close_game(Mean *m) {
    m->games += m->game_count > 0;
    m->count_squares += m->game_count * m->game_count;
    m->sum_squares += m->game_sum * m->game_sum;
    m->products += m->game_count * m->game_sum;
    m->game_count = m->game_sum = 0;
}

void mean_add(Mean *m, int64_t game, double value) {
    if (isnan(value)) return;
    if (game != m->game) close_game(m);
    m->game = game;
    m->count++;
    m->game_count++;
    m->sum += value;
    m->game_sum += value;
}

double mean_value(const Mean *m) { return m->count > 0 ? m->sum / m->count : NAN; }

/* Student's t for a 95% interval: exact for few degrees of freedom, then by its series. */
static double t_95(double freedom) {
    static const double exact[] = {12.706, 4.303, 3.182, 2.776, 2.571};
    if (freedom <= 5) return exact[(int)freedom - 1];
    return Z_95 + 2.372 / freedom + 2.823 / pow(freedom, 2) + 2.556 / pow(freedom, 3);
}

double mean_err95(const Mean *mean) {
    Mean m = *mean;
    close_game(&m);
    const double value = mean_value(&m);
    const double scatter = m.sum_squares - 2 * value * m.products + value * value * m.count_squares;
    if (m.games < 2 || !(scatter > 1e-12 * m.sum_squares)) return NAN;
    return t_95(m.games - 1) * sqrt(scatter * m.games / (m.games - 1)) / m.count;
}
