/* strength.h: how rated play weighs a search's values against the human net, at each rating. */
#pragma once
#include "search/report.h"

/* A move's weight is (prior * exp(value_weight * utility))^sharpness. */
typedef struct {
    int depth; /* Of the search that gives the values. */
    float value_weight, sharpness;
} Strength;

Strength strength_at(int elo);

/* A score as a player feels it: a pawn counts for less the more one side leads, but it always
 * counts, so that a won game is brought home. */
float strength_utility(SearchScore score);
