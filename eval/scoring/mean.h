/* mean.h: a mean over positions with its 95% error. The positions of one game are alike, so games,
 * not positions, count as the independent draws. Start from {0}. */
#pragma once
#include <stdint.h>

typedef struct {
    double count, sum;
    int64_t game;                /* The last one added to. */
    double game_count, game_sum; /* Its share. */
    /* Over the games before it. */
    double games, count_squares, sum_squares, products;
} Mean;

/* Add a game's values one after another. NAN is passed over. */
void mean_add(Mean *mean, int64_t game, double value);
double mean_value(const Mean *mean); /* NAN with no values. */
double mean_err95(const Mean *mean); /* NAN with fewer than two games, or no variance. */
