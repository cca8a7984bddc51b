/* random_games.h: positions for timing and checking a net where there is no data set. */
#pragma once
#include "model/model.h"

/* Start from {.rng = ...}. */
typedef struct {
    Rng rng;
    Sample sample;
    int ply;
} RandomGames;

/* The next position of a series of random games, with its history and every kind of target. */
const Sample *random_games_next(RandomGames *games);
/* Fills every row with one. */
void random_games_encode(const Model *model, Batch *batch, uint64_t seed);
