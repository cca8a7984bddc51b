#include "eval/scoring/scorecard_print.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "eval/text/table.h"

static const struct {
    const char *key, *error_key, *heading;
    double scale;
    int decimals;
} metrics[METRIC_COUNT] = {
    {"top1", "top1_err95", "top-1 %", 100, 2},
    {"top3", "top3_err95", "top-3 %", 100, 2},
    {"log_loss", "log_loss_err95", "log loss", 1, 3},
    {"value_mae", "value_mae_err95", "value MAE", 1, 3},
    {"result_mse", "result_mse_err95", "result MSE", 1, 3},
};

/* Unknown for a share whose interval would pass 0 or 100%, which shows too few games behind it. */
static double error_of(const Slice *slice, Metric m) {
    const double value = mean_value(&slice->metrics[m]), error = mean_err95(&slice->metrics[m]);
    const bool is_share = m == METRIC_TOP1 || m == METRIC_TOP3;
    return is_share && (value + error > 1 || value - error < (slice->is_difference ? -1 : 0))
               ? NAN
               : error;
}

static void add_row(TextTable *table, const char *indent, const char *label, const Slice *slice) {
    if (slice->positions == 0) return;
    table_cell(table, "%s%s", indent, label);
    table_cell(table, "%" PRId64, slice->positions);
    for (Metric m = 0; m < METRIC_COUNT; m++) {
        const Mean *mean = &slice->metrics[m];
        table_cell(table, "%s",
                   format_interval(mean_value(mean) * metrics[m].scale,
                                   error_of(slice, m) * metrics[m].scale, metrics[m].decimals)
                       .text);
    }
    table_end_row(table);
}

static void add_breakdown(TextTable *table, const Scorecard *card) {
    for (int p = 0; p < PHASE_COUNT; p++) add_row(table, "  ", phase_names[p], &card->phases[p]);
    for (int b = 0; b < BAND_COUNT; b++)
        add_row(table, "  ", band_name(b, card->band_width).text, &card->bands[b]);
}

Status scorecards_print_table(const Scope *scope, const Scorecard *cards, int count, Error *err) {
    printf("%s: %s, %s of %s positions\n\n", scope->data,
           scope->split == SPLIT_ALL   ? "both splits"
           : scope->split == SPLIT_VAL ? "the val split"
                                       : "the train split",
           format_exact((uint64_t)cards->all.positions).text, format_exact(scope->positions).text);
    TextTable table = {0};
    table_cell(&table, "net");
    table_cell(&table, "positions");
    for (int m = 0; m < METRIC_COUNT; m++) table_cell(&table, "%s", metrics[m].heading);
    table_end_row(&table);
    for (int i = 0; i < count; i++) {
        add_row(&table, "", cards[i].name, &cards[i].all);
        if (i > 0) add_row(&table, "  ", "minus the first", &cards[i].difference);
        add_breakdown(&table, &cards[i]);
    }
    return table_print(&table, err);
}

static json_t *slice_json(const Slice *slice) {
    json_t *object = json_pack("{sI}", "positions", (json_int_t)slice->positions);
    for (Metric m = 0; m < METRIC_COUNT; m++) {
        json_object_set_new(object, metrics[m].key,
                            json_number_or_null(mean_value(&slice->metrics[m])));
        json_object_set_new(object, metrics[m].error_key, json_number_or_null(error_of(slice, m)));
    }
    return object;
}

static json_t *card_json(const Scorecard *card, bool is_baseline) {
    json_t *phases = json_object(), *bands = json_object();
    for (int p = 0; p < PHASE_COUNT; p++)
        if (card->phases[p].positions)
            json_object_set_new(phases, phase_names[p], slice_json(&card->phases[p]));
    for (int b = 0; b < BAND_COUNT; b++)
        if (card->bands[b].positions)
            json_object_set_new(bands, band_name(b, card->band_width).text,
                                slice_json(&card->bands[b]));
    json_t *object = json_pack("{so}", "net", json_text(card->name));
    json_object_update_new(object, slice_json(&card->all));
    if (!is_baseline) json_object_set_new(object, "difference", slice_json(&card->difference));
    json_object_set_new(object, "by_phase", phases);
    json_object_set_new(object, "by_rating", bands);
    return object;
}

static json_t *cards_json(const Scorecard *cards, int count) {
    if (count == 1) return card_json(cards, true);
    json_t *nets = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(nets, card_json(&cards[i], i == 0));
    return json_pack("{sI so}", "positions", (json_int_t)cards->all.positions, "nets", nets);
}

Status scorecards_print_json(const Scope *scope, const Scorecard *cards, int count, Error *err) {
    json_t *object = cards_json(cards, count);
    json_object_update_new(object, json_pack("{ss sI}", "split", split_name(scope->split),
                                             "positions_in_data", (json_int_t)scope->positions));
    return json_print_line(stdout, object, err);
}
