/* stack.h: the value stack of an nnue, which keeps the first layer's sums for every board on it and
 * changes only the rows of the pieces that moved. */
#pragma once
#include "base/cpu.h"
#include "search/value_stack.h"

/* Sets *out to NULL if the net is not one that quantised_create takes. */
MUST_CHECK Status nnue_stack_open(const Net *net, CpuLevel level, ValueStack **out, Error *err);
