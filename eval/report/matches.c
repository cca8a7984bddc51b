#include <math.h>

#include "eval/report/html.h"
#include "eval/report/results.h"

static const char *player_of(const json_t *match, size_t index) {
    return json_string_value(json_array_get(json_object_get(match, "players"), index));
}

static void write_row(Buffer *page, const char *name, json_t *match) {
    buffer_puts(page, "\n<tr><td>");
    html_element(page, "b", player_of(match, 0));
    buffer_puts(page, " against ");
    html_text(page, player_of(match, 1));
    buffer_puts(page, "<br>");
    html_element(page, "small", name);
    static const char *const counts[] = {"games", "wins", "draws", "losses"};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        html_number_cell(page, result_number(match, counts[i]), NAN, 0);
    const double bound = result_number(match, "elo_bound95");
    if (isnan(bound))
        html_number_cell(page, result_number(match, "elo"), result_number(match, "elo_err95"), 1);
    else
        buffer_printf(page, "<td>%s %.0f</td>",
                      result_number(match, "score") > 0.5 ? "above" : "below", bound);
    html_number_cell(page, result_number(match, "los_pct"), NAN, 1);
    html_number_cell(page, result_number(match, "llr"), NAN, 2);
    const char *verdict = result_is_void(match) ? "void" : result_text(match, "verdict");
    html_element(page, "td", *verdict ? verdict : "-");
    double forfeits = 0;
    const char *cause;
    const json_t *count;
    json_object_foreach(json_object_get(match, "forfeits"), cause, count) forfeits +=
        json_number_value(count);
    html_number_cell(page, forfeits, NAN, 0);
}

static Status write_llr_chart(Buffer *page, const char *name, const json_t *match, Error *err) {
    const json_t *path = json_object_get(match, "llr_path"), *sprt = json_object_get(match, "sprt");
    Curve curve = {0};
    Status status = OK;
    for (size_t i = 0; i < json_array_size(path) && status == OK; i++) {
        const json_t *point = json_array_get(path, i);
        status = curve_add(&curve,
                           (Point){json_number_value(json_array_get(point, 0)),
                                   json_number_value(json_array_get(point, 1))},
                           err);
    }
    char title[160];
    snprintf(title, sizeof title, "Log-likelihood ratio: %g against %g %.16s Elo",
             result_number(sprt, "elo1"), result_number(sprt, "elo0"), result_text(sprt, "model"));
    Chart chart = {title, "games"};
    chart_add_series(&chart, name, &curve, 0);
    chart_add_rule(&chart, "accept H1", result_number(sprt, "upper"));
    chart_add_rule(&chart, "accept H0", result_number(sprt, "lower"));
    chart_write(page, &chart);
    curve_free(&curve);
    return status;
}

Status results_write_matches(Buffer *page, json_t *results, Error *err) {
    const char *name;
    json_t *result;
    bool any = false;
    json_object_foreach(results, name, result) any |= result_is(result, "match");
    if (!any) return OK;

    buffer_puts(page,
                "<h2>Matches</h2>\n<p>From the first player's side, with 95% intervals.</p>\n");
    html_table_start(page, (const char *const[]){"Match", "Games", "Won", "Drawn", "Lost", "Elo",
                                                 "LOS, %", "LLR", "Verdict", "Forfeits", NULL});
    json_object_foreach(results, name, result) {
        if (result_is(result, "match")) write_row(page, name, result);
    }
    html_table_end(page);
    buffer_puts(page, "<div class=charts>\n");
    json_object_foreach(results, name, result) TRY(write_llr_chart(page, name, result, err));
    buffer_puts(page, "</div>\n");
    return OK;
}
