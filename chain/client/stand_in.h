/* stand_in.h: answers in the clear as a net on an encrypted server would, without the noise. */
#pragma once
#include "search/evaluator.h"

typedef struct StandIn StandIn;

/* The net must outlive it. Close it through its evaluator. */
MUST_CHECK Status stand_in_open(const Net *net, StandIn **out, Error *err);
Evaluator *stand_in_evaluator(StandIn *stand_in);
/* From now on, adds that much to the move's probability or, without a policy, to its value. */
void stand_in_favour(StandIn *stand_in, Move move, float amount);
