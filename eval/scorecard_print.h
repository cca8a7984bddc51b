/* scorecard_print.h: the scorecards of some nets on standard output. The first is the baseline. */
#pragma once
#include "eval/scorecard.h"

MUST_CHECK Status scorecards_print_table(char *const *names, const Scorecard *cards, int count,
                                         Error *err);
MUST_CHECK Status scorecards_print_json(char *const *names, const Scorecard *cards, int count,
                                        Error *err);
