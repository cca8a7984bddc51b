#include "eval/report/training.h"

#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "base/input.h"
#include "base/json.h"
#include "eval/report/html.h"

static const struct {
    const char *key, *error_key, *title;
    double scale;
} curve_kinds[CURVE_COUNT] = {
    [CURVE_LOSS] = {"loss", "", "Training loss", 1},
    [CURVE_VAL_LOSS] = {"val_loss", "", "Validation loss", 1},
    [CURVE_TOP1] = {"val_top1", "", "Validation top-1 accuracy, %", 100},
    [CURVE_VALUE_LOSS] = {"val_loss_value", "", "Validation loss of the value head", 1},
    [CURVE_GATE_SCORE] = {"score", "", "Gate: score against the best so far, %", 100},
    [CURVE_GATE_ELO] = {"elo", "elo_err95", "Gate: Elo against the best so far", 1},
    [CURVE_GATE_PUZZLES] = {"puzzles_solved", "", "Gate: puzzles solved", 1},
    [CURVE_SPEED] = {"samples_per_s", "", "Positions a second", 1},
};

static Status add_record(TrainingRun *run, const json_t *record, double step, Error *err) {
    for (int kind = 0; kind < CURVE_COUNT; kind++) {
        const json_t *value = json_object_get(record, curve_kinds[kind].key);
        if (!json_is_number(value)) continue;
        Curve *curve = &run->curves[kind];
        while (curve->count > 0 && curve->points[curve->count - 1].x >= step) curve->count--;
        const double error =
            json_number_value(json_object_get(record, curve_kinds[kind].error_key));
        TRY(curve_add(
            curve, (Point){step, json_number_value(value) * curve_kinds[kind].scale, error}, err));
    }
    return OK;
}

static Status read_lines(Input *input, TrainingRun *run, Skips *skips, Error *err) {
    for (size_t records = 0;;) {
        char *line;
        TRY(input_read_line(input, &line, err));
        if (!line)
            return records || !skips->count
                       ? OK
                       : skips_refuse_file(skips, input_name(input), "line", err);
        json_t *record = json_loads(line, 0, NULL);
        const json_t *step = json_object_get(record, "step");
        Status status = OK;
        if (json_is_number(step)) {
            status = add_record(run, record, json_number_value(step), err);
            records++;
        } else if (*line) {
            error_set(err, ERR_FORMAT, "%s:%" PRIu64 ": not a JSON object with a step",
                      input_name(input), input_line_number(input));
            skips_add(skips, err);
        }
        json_decref(record);
        TRY(status);
    }
}

/* Each point is the mean of the steps since the one before. */
static double mean_of_last_tenth(const Curve *curve) {
    if (curve->count == 0) return NAN;
    const double end = curve->points[curve->count - 1].x, start = end - ceil(end / 10);
    double sum = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const double from = fmax(i > 0 ? curve->points[i - 1].x : 0, start);
        sum += fmax(curve->points[i].x - from, 0) * curve->points[i].y;
    }
    return sum / (end - start);
}

/* The summary knows every step's loss, but a run that is under way has none. */
static double find_last_loss(const char *metrics, const Curve *losses) {
    Path path;
    json_t *summary = NULL;
    const int folder_length = (int)(path_basename(metrics) - metrics);
    const bool is_read =
        path_format(&path, NULL, "%.*ssummary.json", folder_length, metrics) == OK &&
        json_read_file(path.text, MIB, &summary, NULL) == OK;
    const json_t *stated = is_read ? json_object_get(summary, "last_loss") : NULL;
    const double loss =
        json_is_number(stated) ? json_number_value(stated) : mean_of_last_tenth(losses);
    json_decref(summary);
    return loss;
}

Status training_read(const char *path, TrainingRun *run, Skips *skips, Error *err) {
    Input *input;
    TRY(input_open(path, &input, err));
    const Status status = read_lines(input, run, skips, err);
    input_close(input);
    run->last_loss = find_last_loss(path, &run->curves[CURVE_LOSS]);
    return status;
}

void training_free(TrainingRun *run) {
    for (int kind = 0; kind < CURVE_COUNT; kind++) curve_free(&run->curves[kind]);
}

static Point last_point(const Curve *curve) {
    return curve->count ? curve->points[curve->count - 1] : (Point){NAN, NAN};
}

/* `better` is fmin or fmax, which pass over NAN. */
static double best_value(const Curve *curve, double (*better)(double, double)) {
    double best = NAN;
    for (size_t i = 0; i < curve->count; i++) best = better(best, curve->points[i].y);
    return best;
}

static void write_summary(Buffer *page, const TrainingRun *runs, int count) {
    html_table_start(page,
                     (const char *const[]){"Run", "Steps", "Last loss", "Best validation loss",
                                           "Best top-1, %", "Best value loss", NULL});
    for (int i = 0; i < count; i++) {
        const Curve *curves = runs[i].curves;
        buffer_printf(page, "\n<tr><td><i class=c%d></i>", i % CHART_COLORS);
        html_text(page, runs[i].name);
        html_number_cell(page, last_point(&curves[CURVE_LOSS]).x, NAN, 0);
        html_number_cell(page, runs[i].last_loss, NAN, 3);
        html_number_cell(page, best_value(&curves[CURVE_VAL_LOSS], fmin), NAN, 3);
        html_number_cell(page, best_value(&curves[CURVE_TOP1], fmax), NAN, 2);
        html_number_cell(page, best_value(&curves[CURVE_VALUE_LOSS], fmin), NAN, 3);
    }
    html_table_end(page);
}

void training_write(Buffer *page, const TrainingRun *runs, int count) {
    if (count == 0) return;
    buffer_puts(page, "<h2>Training</h2>\n");
    write_summary(page, runs, count);
    buffer_puts(page, "<div class=charts>\n");
    for (int kind = 0; kind < CURVE_COUNT; kind++) {
        Chart chart = {curve_kinds[kind].title, "step"};
        for (int i = 0; i < count; i++)
            chart_add_series(&chart, runs[i].name, &runs[i].curves[kind], i);
        chart_write(page, &chart);
    }
    buffer_puts(page, "</div>\n");
}
