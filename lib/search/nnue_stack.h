/* nnue_stack.h: the value stack of an NNUE, over its accumulators. */
#pragma once
#include "nnue/quantised.h"
#include "search/value_stack.h"

/* The net must outlive the stack. */
MUST_CHECK Status nnue_stack_open(const QuantisedNnue *net, CpuLevel level, ValueStack **out,
                                  Error *err);
