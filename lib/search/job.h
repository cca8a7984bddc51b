/* job.h: one run of a search, as each kind of search sees it: the root, the limits, the evaluator
 * and where to report. Private to this folder. */
#pragma once
#include "search/evaluator.h"
#include "search/options.h"
#include "search/position_stack.h"
#include "search/report.h"
#include "search/search_limits.h"
#include "search/tablebase.h"
#include "search/time_budget.h"

typedef struct {
    const Game *game;
    PositionStack positions; /* Starts at the root. */
    MoveList root_moves;     /* Those to choose from, in the generator's order; never empty. */
    const SearchOptions *options;
    const SearchLimits *limits;
    Evaluator *evaluator;
    Rng *rng;
    double start_s;
    TimeBudget budget;
    double position_cost_s; /* A running mean of what evaluating one position takes. */

    bool has_tablebases;
    TablebaseResult root_verdict; /* When known, the root moves are those that keep it. */

    SearchStats stats;
    const SearchListener *listener;
    double reported_s;
    SearchResult *result;
} SearchJob;

double job_elapsed_s(const SearchJob *job);
/* Whether a stop was signalled or the maximum time is up. */
bool job_must_stop(const SearchJob *job);
/* Whether that multiple of the target time is used. Never true while pondering. */
bool job_past_target(const SearchJob *job, double multiple);
/* Whether the line meets a `go mate` limit, and shows every move to the mate. */
bool job_found_mate(const SearchJob *job, const SearchLine *best);
/* How many of `wanted` positions still fit the node and time limits. 0 means stop. */
int job_batch_room(const SearchJob *job, int wanted);

MUST_CHECK Status job_evaluate(SearchJob *job, const Sample *positions, size_t count,
                               Prediction *out, Error *err);
/* The root's prediction, cut down to the root moves. */
MUST_CHECK Status job_evaluate_root(SearchJob *job, Prediction *out, Error *err);

int job_line_count(const SearchJob *job); /* MultiPV, or fewer. */
/* For searches that have no natural moments to report at. */
bool job_report_due(const SearchJob *job);
/* Tells the listener, and makes the first line the result so far. */
void job_report(SearchJob *job, SearchLine *lines, int count);

/* Set a line's score and probabilities. A value is win minus loss; plies count from the root. */
void line_set_value(SearchLine *line, const Evaluator *evaluator, float value, float draw);
void line_set_verdict(SearchLine *line, TablebaseResult verdict);
void line_set_mate(SearchLine *line, bool mover_wins, int plies);

/* The index of a legal move that mates, or -1. */
int find_mate_in_one(const Board *b, const Move *moves, int count);
/* An index, with probabilities in proportion to weight^(1/temperature). Some weight must be above
 * 0. */
int sample_by_weight(const float *weights, int count, float temperature, Rng *rng);
