#include <math.h>
#include <string.h>

#include "eval/report/html.h"
#include "eval/report/results.h"
#include "match/ratings.h"

static const json_t *player_at(const json_t *tournament, int index) {
    return json_array_get(json_object_get(tournament, "players"), (size_t)index);
}

/* The row's player against the column's, shaded by who came out ahead. */
static void write_encounter(Buffer *page, const json_t *tournament, int row, int column) {
    const json_t *matches = json_object_get(tournament, "matches");
    for (size_t i = 0; i < json_array_size(matches); i++) {
        const json_t *match = json_array_get(matches, i);
        const double first = result_number(match, "first"), second = result_number(match, "second");
        if (!(first == row && second == column) && !(first == column && second == row)) continue;
        const double wins = result_number(match, first == row ? "wins" : "losses");
        const double losses = result_number(match, first == row ? "losses" : "wins");
        const double draws = result_number(match, "draws"),
                     score = (wins + draws / 2) / (wins + draws + losses);
        if (isnan(score)) break;
        buffer_printf(
            page,
            "<td class=cross style='background:rgba(%s,%.2f)' title='+%.0f =%.0f -%.0f'>%.0f</td>",
            score > 0.5 ? "42,120,214" : "228,110,30", fabs(score - 0.5), wins, draws, losses,
            100 * score);
        return;
    }
    buffer_printf(page, "<td class=cross>%s</td>", row == column ? "&middot;" : "");
}

static void write_crosstable(Buffer *page, const json_t *tournament, int count) {
    Rating ratings[RATINGS_MAX_PLAYERS] = {0};
    int order[RATINGS_MAX_PLAYERS];
    for (int i = 0; i < count; i++)
        ratings[i] = (Rating){result_number(player_at(tournament, i), "elo"),
                              result_number(player_at(tournament, i), "elo_err95")};
    ratings_rank(ratings, count, order);

    html_table_start(page, (const char *const[]){"Player", "Elo", "Games", "Score, %", NULL});
    for (int rank = 0; rank < count; rank++)
        buffer_printf(page, "<th class=cross>%d</th>", rank + 1);
    for (int rank = 0; rank < count; rank++) {
        const json_t *player = player_at(tournament, order[rank]);
        buffer_printf(page, "\n<tr><td><small class=rank>%d</small>", rank + 1);
        html_text(page, result_text(player, "name"));
        if (result_number(tournament, "anchor") == order[rank])
            buffer_puts(page, " <small>anchor</small>");
        html_number_cell(page, ratings[order[rank]].elo, ratings[order[rank]].err95, 0);
        html_number_cell(page, result_number(player, "games"), NAN, 0);
        html_number_cell(page, 100 * result_number(player, "score"), NAN, 1);
        for (int column = 0; column < count; column++)
            write_encounter(page, tournament, order[rank], order[column]);
    }
    html_table_end(page);
}

static int first_of_run(const json_t *tournament, const char *run) {
    int first = 0;
    while (strcmp(result_text(player_at(tournament, first), "run"), run) != 0) first++;
    return first;
}

static int color_of(const char *run, const TrainingRun *runs, int run_count, int otherwise) {
    for (int i = 0; i < run_count; i++)
        if (strcmp(runs[i].name, run) == 0) return i;
    return run_count + otherwise;
}

/* A curve for each run, and a level line for each player that has no step. */
static Status write_rating_chart(Buffer *page, const json_t *tournament, int count,
                                 const TrainingRun *runs, int run_count, Error *err) {
    Curve curves[RATINGS_MAX_PLAYERS] = {0};
    Chart chart = {"Rating against step", "step"};
    Status status = OK;
    for (int i = 0; i < count && status == OK; i++) {
        const json_t *player = player_at(tournament, i);
        const Point point = {result_number(player, "step"), result_number(player, "elo"),
                             result_number(player, "elo_err95")};
        if (isnan(point.x))
            chart_add_rule(&chart, result_text(player, "name"), point.y);
        else
            status = curve_add(&curves[first_of_run(tournament, result_text(player, "run"))], point,
                               err);
    }
    for (int i = 0; i < count; i++) {
        const char *run = result_text(player_at(tournament, i), "run");
        chart_add_series(&chart, run, &curves[i],
                         color_of(run, runs, run_count, chart.series_count));
    }
    buffer_puts(page, "<div class=charts>\n");
    chart_write(page, &chart);
    buffer_puts(page, "</div>\n");
    for (int i = 0; i < count; i++) curve_free(&curves[i]);
    return status;
}

Status results_write_tournaments(Buffer *page, json_t *results, const TrainingRun *runs,
                                 int run_count, Error *err) {
    const char *name;
    const json_t *result;
    json_object_foreach(results, name, result) {
        if (!result_is(result, "tournament")) continue;
        const int count = (int)json_array_size(json_object_get(result, "players"));
        buffer_puts(page, "<h2>Tournament ");
        html_element(page, "small", name);
        buffer_puts(page, "</h2>\n<p>Ratings with 95% intervals, and each player's percentage "
                          "against each other.");
        if (json_is_true(json_object_get(result, "assumed_draws")))
            buffer_puts(page, " Some players won or lost every game against the rest: those gaps "
                              "may be far wider.");
        if (result_is_void(result))
            buffer_puts(page, " <b>Void: too many games were forfeited.</b>");
        buffer_puts(page, "</p>\n");
        write_crosstable(page, result, count);
        TRY(write_rating_chart(page, result, count, runs, run_count, err));
    }
    return OK;
}
