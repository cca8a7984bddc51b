/* balance.h: draws at most so many games from each band of ratings, in one pass. Each game gets a
 * seeded rank, and a band keeps its lowest. Memory is 8 bytes for each game that is drawn. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "chess/record.h"

typedef struct {
    uint64_t *ranks; /* A heap, with the highest first. */
    size_t count, capacity;
    size_t ties; /* 1 + how many of the highest rank are yet to be kept; 0 until that is counted. */
} BandDraw;

/* Fill in the first two fields and zero the rest. */
typedef struct {
    size_t quota;
    int width;
    BandDraw *bands;
    size_t band_count;
} Balance;

void balance_free(Balance *balance);
/* Both ratings are known. *is_drawn says whether the game is among those drawn so far. */
MUST_CHECK Status balance_offer(Balance *balance, const GameInfo *info, uint64_t rank,
                                bool *is_drawn, Error *err);
/* Once every game has been offered: whether one that was drawn still is. Ask once for each. */
bool balance_keeps(Balance *balance, const GameInfo *info, uint64_t rank);
