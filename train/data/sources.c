#include "train/data/sources.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/parse.h"

/* Replaying this many positions takes well under a second, and counts the rest to about 1%. */
enum { MAX_READ = 1 << 22 };

/* *weight stays 0 when the spec has none. A folder that exists keeps a colon in its name. */
static Status open_spec(const char *spec, Dataset **dataset, double *weight, Error *err) {
    const char *colon = strrchr(spec, ':');
    if (!colon || path_exists(spec) || strchr(colon, '/')) return dataset_open(spec, dataset, err);
    if (!parse_double(colon + 1, weight) || *weight <= 0 || *weight > 1e15)
        return error_set(err, ERR_USAGE, "%s: the weight after ':' must be a number above 0", spec);
    Path path;
    TRY(path_format(&path, err, "%.*s", (int)(colon - spec), spec));
    return dataset_open(path.text, dataset, err);
}

Status data_mix_open(const char *const *specs, size_t count, Split split, DataMix *sources,
                     Error *err) {
    *sources = (DataMix){0};
    if (count > SOURCES_MAX)
        return error_set(err, ERR_USAGE, "at most %d data sets mix; merge some first", SOURCES_MAX);
    sources->count = (int)count;
    for (size_t i = 0; i < count; i++) {
        TRY(open_spec(specs[i], &sources->datasets[i], &sources->weights[i], err));
        if (dataset_counts(sources->datasets[i], split).positions == 0)
            return error_set(err, ERR_FORMAT, "%s holds no %spositions",
                             dataset_path(sources->datasets[i]),
                             split == SPLIT_TRAIN ? "training " : "");
    }
    return OK;
}

void data_mix_close(DataMix *sources) {
    for (int i = 0; i < sources->count; i++) dataset_close(sources->datasets[i]);
    *sources = (DataMix){0};
}

void data_mix_share_out(DataMix *sources, const uint64_t *sizes) {
    bool weighted = false;
    for (int i = 0; i < sources->count; i++) weighted |= sources->weights[i] > 0;
    double total = 0;
    for (int i = 0; i < sources->count; i++) {
        const double weight = sources->weights[i];
        total += sources->shares[i] = weight > 0 ? weight : weighted ? 1 : (double)sizes[i];
    }
    for (int i = 0; i < sources->count && total > 0; i++) sources->shares[i] /= total;
}

/* Most large data sets are usable throughout, which a glance is enough to show. */
static Status count_usable(const Dataset *dataset, Split split, const Selector *selector,
                           Draw *count, Error *err) {
    DrawOptions options = {.split = split, .selector = *selector, .max_read = MAX_READ / 16};
    const uint64_t candidates = selector_all_candidates(selector, dataset, split);
    if (candidates > MAX_READ) {
        TRY(dataset_draw(dataset, &options, count, err));
        if (count->total == candidates && count->left_out == 0) return OK;
    }
    options.max_read = MAX_READ;
    return dataset_draw(dataset, &options, count, err);
}

Status data_mix_weigh(DataMix *sources, Split split, const Selector *selector, Error *err) {
    double games = 0, left_out = 0;
    sources->selector = *selector;
    for (int i = 0; i < sources->count; i++) {
        Draw count;
        TRY(count_usable(sources->datasets[i], split, selector, &count, err));
        sources->usable[i] = count.total;
        const double own_games = (double)dataset_counts(sources->datasets[i], split).games;
        games += own_games;
        left_out += own_games * count.left_out;
    }
    sources->left_out = games > 0 ? left_out / games : 0;
    data_mix_share_out(sources, sources->usable);
    return OK;
}

uint64_t data_mix_usable(const DataMix *sources) {
    uint64_t positions = 0;
    for (int i = 0; i < sources->count; i++) positions += sources->usable[i];
    return positions;
}

static void append(Draw *draw, const Draw *more) {
    for (size_t i = 0; i < more->count; i++, draw->count++) {
        draw->samples[draw->count] = more->samples[i];
        draw->games[draw->count] = more->games[i];
    }
}

Status data_mix_draw(const DataMix *sources, Split split, const Selector *selector, size_t limit,
                     Draw *draw, Error *err) {
    *draw = (Draw){.samples = calloc(limit + 1, sizeof *draw->samples),
                   .games = calloc(limit + 1, sizeof *draw->games)};
    if (!draw->samples || !draw->games) return error_no_memory(err);
    for (int i = 0; i < sources->count && draw->count < limit; i++) {
        const size_t share = (size_t)ceil(sources->shares[i] * (double)limit);
        const DrawOptions options = {.split = split,
                                     .selector = *selector,
                                     .seed = (uint64_t)i,
                                     .limit = MIN(share, limit - draw->count),
                                     .max_read = MAX_READ};
        Draw own;
        const Status status = dataset_draw(sources->datasets[i], &options, &own, err);
        append(draw, &own);
        draw_free(&own);
        TRY(status);
    }
    return OK;
}
