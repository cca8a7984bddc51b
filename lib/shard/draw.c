#include "shard/draw.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"

enum { STRETCHES = 1024, STREAM_DRAW = 0x4452 };

typedef struct {
    uint64_t place, game; /* How many wanted positions, and games, were read before it. */
    uint64_t hash;
    Sample sample;
} Pick;

typedef struct {
    const Dataset *dataset;
    const DrawOptions *options;
    uint64_t period, stretch; /* Of each `period` candidates, the first `stretch` are read. */
    Rng rng;
    uint64_t positions, games, games_left_out;
    bool kept_all;
    Pick *picks;
    size_t count, capacity;
    size_t stride;
    Block block;
    Sample replayed[RECORD_MAX_PLIES];
} Drawing;

/* Reservoir sampling. */
static Status offer_game(Drawing *d, const SelectedGame *game, Error *err) {
    const size_t limit = d->options->limit;
    TRY(array_reserve(&d->picks, &d->capacity, MIN(d->count + game->kept, limit), sizeof(Pick),
                      err));
    const uint64_t hash = stored_game_hash(&game->stored);
    for (size_t i = 0; i < game->kept; i++) {
        const uint64_t place = d->positions + i;
        const uint64_t slot = d->count < limit ? d->count++ : rng_below(&d->rng, place + 1);
        if (slot >= limit) continue;
        d->picks[slot] = (Pick){.place = place, .game = d->games, .hash = hash};
        sample_copy(&d->picks[slot].sample, (char *)d->replayed + i * d->stride, d->stride);
    }
    return OK;
}

static Status read_cut(Drawing *d, uint64_t from, uint64_t to, Error *err) {
    const Selector *selector = &d->options->selector;
    size_t end;
    TRY(selector_cut(selector, &d->block, from, to, &end, err));
    for (SelectedGame game; d->block.at < end; d->games++) {
        TRY(selector_next_game(selector, &d->block, d->replayed, d->stride, &game, err));
        if (game.kept > 0 && d->options->limit > 0) TRY(offer_game(d, &game, err));
        d->positions += game.kept;
        d->games_left_out += game.is_left_out;
        d->kept_all &= !game.is_partial;
    }
    return OK;
}

/* The block holds the candidates from `first` to `end`. */
static Status read_block(Drawing *d, size_t index, uint64_t first, uint64_t end, Error *err) {
    bool is_loaded = false;
    for (uint64_t start = first - first % d->period; start < end; start += d->period) {
        const uint64_t from = MAX(start, first), to = MIN(start + d->stretch, end);
        if (from >= to) continue;
        if (!is_loaded) TRY(block_load(&d->block, d->dataset, index, err));
        is_loaded = true;
        TRY(read_cut(d, from - first, to - first, err));
    }
    return OK;
}

static Status read_split(Drawing *d, uint64_t candidates, uint64_t max_read, Error *err) {
    d->period = d->stretch = UINT64_MAX / 4;
    uint64_t first = 0;
    if (max_read > 0 && candidates > max_read) {
        d->period = DIV_UP(candidates, STRETCHES);
        d->stretch = DIV_UP(max_read, STRETCHES);
        first = rng_below(&d->rng, d->period);
    }
    for (size_t i = 0; i < dataset_block_count(d->dataset); i++) {
        const BlockPlace *place = dataset_block(d->dataset, i);
        if (!block_is_in(place, d->options->split)) continue;
        const uint64_t end = first + selector_candidates(&d->options->selector, place);
        TRY(read_block(d, i, first, end, err));
        first = end;
    }
    return OK;
}

static int in_stored_order(const void *a, const void *b) {
    const Pick *x = a, *y = b;
    return (x->place > y->place) - (x->place < y->place);
}

static Status hand_over(Drawing *d, Draw *draw, Error *err) {
    if (d->count == 0) return OK;
    draw->samples = calloc(d->count, sizeof *draw->samples);
    draw->games = calloc(d->count, sizeof *draw->games);
    if (!draw->samples || !draw->games) return error_no_memory(err);
    qsort(d->picks, d->count, sizeof(Pick), in_stored_order);
    for (size_t i = 0; i < d->count; i++) {
        draw->samples[i] = d->picks[i].sample;
        draw->samples[i].starts_game = i == 0 || d->picks[i].game != d->picks[i - 1].game;
        draw->games[i] = d->picks[i].hash;
    }
    draw->count = d->count;
    return OK;
}

static Status make_draw(Drawing *d, Draw *draw, Error *err) {
    const DrawOptions *o = d->options;
    const uint64_t candidates = selector_all_candidates(&o->selector, d->dataset, o->split);
    TRY(read_split(d, candidates, o->max_read, err));
    /* "None" must be certain. */
    if (d->positions == 0 && d->stretch < d->period) TRY(read_split(d, candidates, 0, err));
    draw->is_estimate = d->stretch < d->period;
    const double scaled = (double)d->positions * (double)d->period / (double)d->stretch;
    draw->total = !draw->is_estimate ? d->positions
                  : d->kept_all      ? candidates
                                     : MIN((uint64_t)llround(scaled), candidates);
    draw->left_out = (double)d->games_left_out / (double)MAX(d->games, 1);
    return hand_over(d, draw, err);
}

Status dataset_draw(const Dataset *dataset, const DrawOptions *options, Draw *draw, Error *err) {
    *draw = (Draw){0};
    Drawing *d = calloc(1, sizeof *d);
    if (!d) return error_no_memory(err);
    d->dataset = dataset;
    d->options = options;
    d->rng = rng_seeded(options->seed, STREAM_DRAW);
    d->kept_all = true;
    d->stride = selector_stride(&options->selector, dataset, options->split);
    const Status status = make_draw(d, draw, err);
    free(d->picks);
    free(d);
    return status;
}

void draw_free(Draw *draw) {
    free(draw->samples);
    free(draw->games);
    *draw = (Draw){0};
}
