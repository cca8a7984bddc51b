/* draw.h: counts the wanted positions of a split, and draws some evenly from all over it. */
#pragma once
#include "shard/selector.h"

typedef struct {
    Split split;
    Selector selector;
    uint64_t seed;
    size_t limit; /* The most positions to draw; 0 only counts. */
    /* A split with more candidates than this is read in 1,024 evenly spaced stretches that add up
     * to about as many. Every game is as likely to be read as any other. 0 reads it all. */
    uint64_t max_read;
} DrawOptions;

typedef struct {
    /* In stored order. starts_game marks the first that was drawn of each game. */
    Sample *samples;
    uint64_t *games; /* The stored_game_hash() of each. */
    size_t count;
    uint64_t total;   /* How many there were to draw from, */
    bool is_estimate; /* going by the part that was read. */
    double left_out;  /* The share of the games that the selector's `without` holds. */
} Draw;

/* Each wanted position is as likely to be drawn as any other, and none comes twice. The result is a
 * function of the data and the options. Call draw_free even after a failure. */
MUST_CHECK Status dataset_draw(const Dataset *dataset, const DrawOptions *options, Draw *draw,
                               Error *err);
void draw_free(Draw *draw);
