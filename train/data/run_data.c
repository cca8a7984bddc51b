#include "train/data/run_data.h"

#include "base/log.h"
#include "train/data/targets.h"

enum {
    MAX_HELD_OUT_GAMES = 1 << 22, /* Past this many, just the games drawn for validation are. */
    RARE_HEAD_SHARE = 64,         /* A head that the draw misses gets this part of it. */
};

static Status add_games(GameSet *set, const DataMix *sources, Split split, uint64_t max_games,
                        Error *err) {
    uint64_t games = 0;
    for (int i = 0; i < sources->count; i++)
        games += dataset_counts(sources->datasets[i], split).games;
    for (int i = 0; i < sources->count && games <= max_games; i++)
        TRY(game_set_add_split(set, sources->datasets[i], split, err));
    return OK;
}

static Status refuse_same_data_set(const RunData *data, Error *err) {
    for (int i = 0; i < data->apart.count; i++)
        for (int j = 0; j < data->train.count; j++)
            if (dataset_fingerprint(data->apart.datasets[i]) ==
                dataset_fingerprint(data->train.datasets[j]))
                return error_set(err, ERR_FORMAT,
                                 "--val-data %s holds the same games as --data %s. Leave it out, "
                                 "and the val split of --data is used",
                                 dataset_path(data->apart.datasets[i]),
                                 dataset_path(data->train.datasets[j]));
    return OK;
}

/* A teacher gives every position a target. */
static Selector training_selector(const RunData *data, const RunDataOptions *o) {
    Selector selector = targets_of_model(o->model);
    if (o->teacher && !o->keeps_first_stream)
        selector = (Selector){.drops_context = selector.drops_context};
    if (o->teacher && model_info(net_model(o->teacher))->uses_context)
        selector.drops_context = false;
    selector.filter = o->filter;
    selector.without = &data->held_out;
    return selector;
}

static Status keep_first_stream(RunData *data, const RunDataOptions *o, Error *err) {
    DataMix *train = &data->train;
    if (train->left_out > 0 && !o->is_quiet)
        log_warning("this run has trained on games that it validates on, so its validation loss is "
                    "too low; a new run keeps them apart");
    Selector selector = train->selector;
    selector.without = NULL;
    TRY(data_mix_weigh(train, SPLIT_TRAIN, &selector, err));
    uint64_t sizes[SOURCES_MAX] = {0};
    for (int i = 0; i < train->count; i++)
        sizes[i] = dataset_counts(train->datasets[i], SPLIT_TRAIN).positions;
    data_mix_share_out(train, sizes);
    return OK;
}

/* Training gives up the games that both sides have, unless they are most of it. */
static Status weigh_training(RunData *data, const RunDataOptions *o, Error *err) {
    const Selector selector = training_selector(data, o);
    TRY(add_games(&data->held_out, &data->train, SPLIT_VAL, MAX_HELD_OUT_GAMES, err));
    TRY(add_games(&data->held_out, &data->apart, SPLIT_ALL, MAX_HELD_OUT_GAMES, err));
    TRY(data_mix_weigh(&data->train, SPLIT_TRAIN, &selector, err));
    if (o->keeps_first_stream) return keep_first_stream(data, o, err);
    if (data->apart.count == 0 || data->train.left_out <= 0.5) return OK;
    if (!o->is_quiet)
        log_info("--val-data holds most of the training games, so validation leaves those out");
    game_set_free(&data->held_out);
    TRY(add_games(&data->held_out, &data->train, SPLIT_VAL, MAX_HELD_OUT_GAMES, err));
    TRY(add_games(&data->trained_on, &data->train, SPLIT_TRAIN, UINT64_MAX, err));
    return data_mix_weigh(&data->train, SPLIT_TRAIN, &selector, err);
}

static Status refuse_useless_source(const DataMix *train, int i, Error *err) {
    const char *path = dataset_path(train->datasets[i]);
    DrawOptions with_all_games = {.split = SPLIT_TRAIN, .selector = train->selector, .max_read = 1};
    with_all_games.selector.without = NULL;
    Draw count;
    TRY(dataset_draw(train->datasets[i], &with_all_games, &count, err));
    if (count.total > 0)
        return error_set(err, ERR_FORMAT,
                         "%s: every game that could be trained on is among those for validation; "
                         "leave it out, or split the games afresh with plykiln-pgn2bin merge",
                         path);
    Buffer needs = {0};
    targets_describe(train->selector.labels, &needs);
    error_set(err, ERR_FORMAT,
              "%s: no position of the train split has the targets that are needed: %s%s", path,
              buffer_text(&needs),
              position_filter_is_on(&train->selector.filter)
                  ? ", among those that the filters of [train] keep"
                  : "");
    buffer_free(&needs);
    return ERR_FORMAT;
}

static Selector for_validation(const RunData *data, Selector selector) {
    selector.filter = data->train.selector.filter;
    selector.without = &data->trained_on;
    return selector;
}

static Status draw_validation(const RunData *data, Selector selector, size_t limit, Draw *draw,
                              Error *err) {
    selector = for_validation(data, selector);
    return data->apart.count > 0
               ? data_mix_draw(&data->apart, SPLIT_ALL, &selector, limit, draw, err)
               : data_mix_draw(&data->train, SPLIT_VAL, &selector, limit, draw, err);
}

/* They take the place of as many others, spread through the draw. */
static Status add_rare_head(RunData *data, const ModelHead *head, const RunDataOptions *o,
                            Error *err) {
    const size_t limit = (size_t)o->validate_positions;
    Draw *draw = &data->validation, more;
    for (size_t i = 0; i < draw->count; i++)
        if (model_head_accepts(head->model, head->head, &draw->samples[i])) return OK;
    const size_t wanted = DIV_UP(limit, RARE_HEAD_SHARE);
    const Status status = draw_validation(data, targets_of_head(head), wanted, &more, err);
    if (status == OK && more.count == 0 && draw->count > 0 && !o->is_quiet)
        log_info("the validation data has no target for [head %s], so its loss is left out",
                 model_head_name(head->model, head->head));
    for (size_t i = 0; i < more.count; i++) {
        const size_t at = draw->count < limit ? draw->count++
                                              : (i * RARE_HEAD_SHARE + (size_t)head->head) % limit;
        draw->samples[at] = more.samples[i];
        draw->games[at] = more.games[i];
    }
    draw_free(&more);
    return status;
}

static Status prepare_validation(RunData *data, const RunDataOptions *o, Error *err) {
    const size_t limit = (size_t)o->validate_positions;
    const Selector selector = for_validation(data, targets_of_model(o->model));
    TRY(data_mix_weigh(&data->apart, SPLIT_ALL, &selector, err));
    if (limit == 0) return OK;
    TRY(draw_validation(data, selector, limit, &data->validation, err));
    for (int head = 0; head < model_all_head_count(o->model); head++)
        TRY(add_rare_head(data, &(ModelHead){o->model, head}, o, err));
    for (size_t i = 0; i < data->validation.count; i++)
        TRY(game_set_add(&data->held_out, data->validation.games[i], err));
    if (data->validation.count > 0 || data->apart.count == 0) return OK;
    return error_set(err, ERR_FORMAT, "--val-data leaves nothing to validate on: %s",
                     data->apart.left_out > 0 ? "its games are in --data too"
                                              : "no position has the targets that are needed");
}

Status run_data_prepare(RunData *data, const RunDataOptions *o, Error *err) {
    if (!o->keeps_first_stream) TRY(refuse_same_data_set(data, err));
    TRY(weigh_training(data, o, err));
    for (int i = 0; i < data->train.count; i++)
        if (data->train.usable[i] == 0) return refuse_useless_source(&data->train, i, err);
    if (data->train.left_out > 0 && !o->is_quiet)
        log_info("%.2g%% of the training games are also among those for validation, and are not "
                 "trained on",
                 100 * data->train.left_out);
    return prepare_validation(data, o, err);
}

void run_data_close(RunData *data) {
    data_mix_close(&data->train);
    data_mix_close(&data->apart);
    draw_free(&data->validation);
    game_set_free(&data->held_out);
    game_set_free(&data->trained_on);
}

Status run_data_trains_head(const RunData *data, const Model *model, int head, bool *is_trained,
                            Error *err) {
    const ModelHead wanted = {model, head};
    DrawOptions options = {
        .split = SPLIT_TRAIN, .selector = targets_of_head(&wanted), .max_read = 1 << 16};
    options.selector.filter = data->train.selector.filter;
    options.selector.without = data->train.selector.without;
    *is_trained = false;
    for (int i = 0; i < data->train.count && !*is_trained; i++) {
        Draw count;
        TRY(dataset_draw(data->train.datasets[i], &options, &count, err));
        *is_trained = count.total > 0;
    }
    return OK;
}
