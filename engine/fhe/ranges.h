/* ranges.h: whether a net's values fit its ciphertexts. An overflow is silent and spoils every
 * slot, so the net is run in the clear on random games and on freak positions first. */
#pragma once
#include "engine/fhe/description.h"

enum { FHE_RANGE_MARGIN = 8 };

/* What the mean size of a stage's values may reach. */
double fhe_stage_limit(const FheDescription *description, const Stage *stage);

/* Refuses, naming the node and the position, a net that comes within FHE_RANGE_MARGIN of a limit.
 * *least_margin, if given, is how many times over the values would fit. */
MUST_CHECK Status fhe_check_ranges(const FheDescription *description, const Net *net,
                                   double *least_margin, Error *err);
