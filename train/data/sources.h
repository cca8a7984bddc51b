/* sources.h: the data sets that one option names, with what can be used of each and its share. */
#pragma once
#include "shard/draw.h"

enum { SOURCES_MAX = 16 };

typedef struct {
    int count;
    Dataset *datasets[SOURCES_MAX];
    double weights[SOURCES_MAX]; /* As given; 0 where none was. */

    /* From data_mix_weigh. */
    Selector selector;
    uint64_t usable[SOURCES_MAX]; /* Of a large data set, an estimate. */
    double shares[SOURCES_MAX];   /* They sum to 1, unless nothing is usable. */
    double left_out;              /* The share of the games that the selector's `without` holds. */
} DataMix;

/* Each spec is DIR or DIR:WEIGHT, and must have positions in `split`. Call data_mix_close even
 * after a failure. */
MUST_CHECK Status data_mix_open(const char *const *specs, size_t count, Split split,
                                DataMix *sources, Error *err);
void data_mix_close(DataMix *sources);

/* Counts what the selector wants of each, and shares them out by that. */
MUST_CHECK Status data_mix_weigh(DataMix *sources, Split split, const Selector *selector,
                                 Error *err);
/* With no weight at all, the shares follow the sizes; otherwise a missing weight is 1. */
void data_mix_share_out(DataMix *sources, const uint64_t *sizes);
uint64_t data_mix_usable(const DataMix *sources);

/* Up to `limit` positions of the split, in the sources' shares where they have enough, none twice,
 * and the same ones whatever the run's seed. Call draw_free even after a failure. */
MUST_CHECK Status data_mix_draw(const DataMix *sources, Split split, const Selector *selector,
                                size_t limit, Draw *draw, Error *err);
