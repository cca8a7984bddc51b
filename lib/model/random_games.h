/* random_games.h: positions for timing and checking a net where there is no data set. */
#pragma once
#include "model/model.h"

/* Fills every row with successive positions of random games, and with every kind of target. */
void random_games_encode(const Model *model, Batch *batch, uint64_t seed);
