/* scorecard_print.h: some scorecards on standard output. The first is the baseline. */
#pragma once
#include "eval/scoring/scorecard.h"
#include "shard/dataset.h"

/* What the scored positions were taken from. */
typedef struct {
    const char *data;
    Split split;
    uint64_t positions; /* Of the whole data set. */
} Scope;

MUST_CHECK Status scorecards_print_table(const Scope *scope, const Scorecard *cards, int count,
                                         Error *err);
MUST_CHECK Status scorecards_print_json(const Scope *scope, const Scorecard *cards, int count,
                                        Error *err);
