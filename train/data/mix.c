#include "train/data/mix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/parse.h"

enum { DRAW_POOL_SAMPLES = 1 << 18, STREAM_MIX = 0x4D49 };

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
    bool weighted = false;
    for (size_t i = 0; i < count; i++) {
        TRY(open_spec(specs[i], &sources->datasets[i], &sources->shares[i], err));
        weighted |= sources->shares[i] > 0;
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t positions = dataset_counts(sources->datasets[i], split).positions;
        if (positions == 0)
            return error_set(err, ERR_FORMAT, "%s holds no %spositions",
                             dataset_path(sources->datasets[i]),
                             split == SPLIT_TRAIN ? "training " : "");
        if (sources->shares[i] == 0) sources->shares[i] = weighted ? 1 : (double)positions;
        total += sources->shares[i];
    }
    for (size_t i = 0; i < count; i++) sources->shares[i] /= total;
    return OK;
}

void data_mix_close(DataMix *sources) {
    for (int i = 0; i < sources->count; i++) dataset_close(sources->datasets[i]);
    *sources = (DataMix){0};
}

uint64_t data_mix_positions(const DataMix *sources, Split split) {
    uint64_t positions = 0;
    for (int i = 0; i < sources->count; i++)
        positions += dataset_counts(sources->datasets[i], split).positions;
    return positions;
}

/* Appends to samples until *count reaches `end` or one epoch is over. */
static Status draw_from(const Dataset *dataset, Split split, const Model *model, int end,
                        Sample *samples, int *count, Error *err) {
    uint64_t unseen = dataset_counts(dataset, split).positions;
    if (unseen == 0 || *count >= end) return OK;
    const LoaderOptions options = {.split = split, .pool_samples = DRAW_POOL_SAMPLES};
    Loader *loader;
    Status status = loader_open(dataset, &options, &loader, err);
    if (status != OK) return status;
    for (; status == OK && unseen > 0 && *count < end; unseen--) {
        status = loader_next(loader, &samples[*count], 1, err);
        if (status == OK && model_accepts(model, &samples[*count])) ++*count;
    }
    loader_close(loader);
    return status;
}

Status data_mix_draw(const DataMix *sources, Split split, const Model *model, int limit,
                     Sample **samples, int *count, Error *err) {
    *count = 0;
    *samples = calloc((size_t)limit + 1, sizeof(Sample));
    if (!*samples) return error_no_memory(err);
    for (int i = 0; i < sources->count; i++) {
        const int end = *count + (int)ceil(sources->shares[i] * limit);
        TRY(draw_from(sources->datasets[i], split, model, MIN(end, limit), *samples, count, err));
    }
    return OK;
}

struct Mix {
    const DataMix *sources;
    Loader *loaders[SOURCES_MAX];
    uint64_t seed, samples;
};

static bool has_target(const Sample *sample, void *model) { return model_accepts(model, sample); }

Status mix_open(const DataMix *sources, const Model *model, uint64_t seed, size_t pool_samples,
                const MixCursor *start, Mix **out, Error *err) {
    *out = NULL;
    Mix *mix = calloc(1, sizeof *mix);
    if (!mix) return error_no_memory(err);
    *mix = (Mix){.sources = sources, .seed = seed, .samples = start->samples};
    Status status = OK;
    for (int i = 0; status == OK && i < sources->count; i++) {
        const LoaderOptions options = {
            .split = SPLIT_TRAIN,
            .seed = seed + rng_mix((uint64_t)i),
            .pool_samples = DIV_UP(pool_samples, (size_t)sources->count),
            .keep = has_target,
            .keep_context = (void *)model,
            .drops_context = !model_info(model)->uses_context && !sources->needs_context,
        };
        status = loader_open(sources->datasets[i], &options, &mix->loaders[i], err);
        if (status == OK) status = loader_seek(mix->loaders[i], start->loaders[i], err);
    }
    if (status == OK)
        *out = mix;
    else
        mix_close(mix);
    return status;
}

void mix_close(Mix *mix) {
    if (!mix) return;
    for (int i = 0; i < SOURCES_MAX; i++) loader_close(mix->loaders[i]);
    free(mix);
}

/* A function of the sample's place in the stream, so that it needs no state of its own. */
static Loader *pick_loader(const Mix *mix, uint64_t place) {
    Rng rng = rng_seeded(mix->seed ^ STREAM_MIX, place);
    double draw = rng_uniform(&rng);
    int i = 0;
    for (; i < mix->sources->count - 1 && draw >= mix->sources->shares[i]; i++)
        draw -= mix->sources->shares[i];
    return mix->loaders[i];
}

Status mix_next(Mix *mix, Sample *samples, size_t count, Error *err) {
    const uint64_t first = mix->samples;
    mix->samples += count;
    if (mix->sources->count == 1) return loader_next(mix->loaders[0], samples, count, err);
    for (size_t i = 0; i < count; i++)
        TRY(loader_next(pick_loader(mix, first + i), samples ? &samples[i] : NULL, 1, err));
    return OK;
}

MixCursor mix_tell(const Mix *mix) {
    MixCursor cursor = {.samples = mix->samples};
    for (int i = 0; i < mix->sources->count; i++) cursor.loaders[i] = loader_tell(mix->loaders[i]);
    return cursor;
}
