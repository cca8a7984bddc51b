#include "search/job.h"

#include <math.h>

#include "base/clock.h"

static const double REPORT_INTERVAL_S = 0.5;

double job_elapsed_s(const SearchJob *job) { return clock_now_s() - job->start_s; }

static bool is_pondering(const SearchJob *job) {
    return job->limits->signals && atomic_load(&job->limits->signals->pondering);
}

static double time_left_s(const SearchJob *job) {
    if (job->limits->signals && atomic_load(&job->limits->signals->stop)) return 0;
    return is_pondering(job) ? INFINITY : job->budget.maximum_s - job_elapsed_s(job);
}

bool job_must_stop(const SearchJob *job) { return time_left_s(job) <= 0; }

bool job_past_target(const SearchJob *job, double multiple) {
    if (!job->limits->has_clock || is_pondering(job)) return false;
    const bool forced = job->root_moves.count == 1;
    return forced || job_elapsed_s(job) >= multiple * job->budget.target_s;
}

bool job_found_mate(const SearchJob *job, const SearchLine *best) {
    const int moves = best->score.is_mate ? best->score.value : 0;
    return moves > 0 && moves <= job->limits->mate && best->length >= 2 * moves - 1;
}

int job_batch_room(const SearchJob *job, int wanted) {
    const double left_s = time_left_s(job);
    if (left_s <= 0) return 0;
    double room = fmin(wanted, left_s / fmax(job->position_cost_s, 1e-9));
    if (job->limits->nodes)
        room = fmin(room, (double)job->limits->nodes - (double)job->stats.nodes);
    return (int)fmax(room, 0);
}

Status job_evaluate(SearchJob *job, const Sample *positions, size_t count, Prediction *out,
                    Error *err) {
    if (count == 0) return OK;
    const double start_s = clock_now_s();
    TRY(job->evaluator->evaluate(job->evaluator, positions, count, out, err));
    const double cost_s = (clock_now_s() - start_s) / (double)count;
    job->position_cost_s += (cost_s - job->position_cost_s) * (job->position_cost_s > 0 ? 0.3 : 1);
    return OK;
}

/* Each root move keeps a trace of probability, so that the sum is never zero. */
static void keep_root_moves(const MoveList *root_moves, Prediction *p) {
    int kept = 0;
    float sum = 0;
    for (int i = 0; i < p->move_count; i++) {
        if (move_list_find(root_moves, p->moves[i]) < 0) continue;
        p->moves[kept] = p->moves[i];
        p->probabilities[kept] = fmaxf(p->probabilities[i], 1e-12f);
        sum += p->probabilities[kept++];
    }
    p->move_count = kept;
    for (int i = 0; i < kept; i++) p->probabilities[i] /= sum;
}

Status job_evaluate_root(SearchJob *job, Prediction *out, Error *err) {
    Sample sample;
    positions_sample(&job->positions, &sample);
    TRY(job_evaluate(job, &sample, 1, out, err));
    job->stats.nodes++;
    keep_root_moves(&job->root_moves, out);
    return OK;
}

int job_line_count(const SearchJob *job) {
    return MIN(job->options->multi_pv, job->root_moves.count);
}

bool job_report_due(const SearchJob *job) {
    return job->listener && job_elapsed_s(job) >= job->reported_s + REPORT_INTERVAL_S;
}

void job_report(SearchJob *job, SearchLine *lines, int count) {
    job->reported_s = job_elapsed_s(job);
    job->stats.time_ms = (int64_t)(job->reported_s * 1000);
    for (int i = 0; i < count && job->root_verdict != TABLEBASE_UNKNOWN; i++)
        if (!lines[i].score.is_mate) line_set_verdict(&lines[i], job->root_verdict);
    SearchResult *result = job->result;
    result->stats = job->stats;
    result->line = lines[0];
    result->position_score = lines[0].score;
    result->best = lines[0].length > 0 ? lines[0].moves[0] : MOVE_NONE;
    result->ponder = lines[0].length > 1 ? lines[0].moves[1] : MOVE_NONE;
    if (job->listener) job->listener->on_lines(job->listener->context, &job->stats, lines, count);
}

void line_set_value(SearchLine *line, const Evaluator *evaluator, float value, float draw) {
    value = CLAMP(value, -1.0f, 1.0f);
    draw = CLAMP(draw, 0.0f, 1 - fabsf(value));
    line->score = (SearchScore){false, evaluator->centipawns(evaluator, value)};
    line->wdl[0] = (1 - draw + value) / 2;
    line->wdl[1] = draw;
    line->wdl[2] = (1 - draw - value) / 2;
}

void line_set_verdict(SearchLine *line, TablebaseResult verdict) {
    line->wdl[0] = verdict == TABLEBASE_WIN;
    line->wdl[1] = verdict == TABLEBASE_DRAW;
    line->wdl[2] = verdict == TABLEBASE_LOSS;
    line->score = (SearchScore){false, (int)(line->wdl[0] - line->wdl[2]) * SEARCH_TABLEBASE_CP};
}

void line_set_mate(SearchLine *line, bool mover_wins, int plies) {
    line->score = (SearchScore){true, mover_wins ? (plies + 1) / 2 : -(plies / 2)};
    line->wdl[0] = mover_wins;
    line->wdl[1] = 0;
    line->wdl[2] = !mover_wins;
}

int find_mate_in_one(const Board *b, const Move *moves, int count) {
    for (int i = 0; i < count; i++)
        if (move_mates(b, moves[i])) return i;
    return -1;
}

int sample_by_weight(const float *weights, int count, float temperature, Rng *rng) {
    /* The largest of the scaled logarithms, each plus Gumbel noise, is such a sample. */
    int chosen = 0;
    double best = -INFINITY;
    for (int i = 0; i < count; i++) {
        const double key = logf(weights[i]) / temperature - log(-log(rng_uniform(rng)));
        if (key <= best) continue;
        best = key;
        chosen = i;
    }
    return chosen;
}
