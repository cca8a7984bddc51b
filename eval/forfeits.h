/* forfeits.h: counts of forfeits by cause: as output, which leaves out a cause that did not occur,
 * and as grounds for giving no result. */
#pragma once
#include <jansson.h>

#include "base/options.h"
#include "match/match.h"

extern bool forfeits_are_allowed;
#define ALLOW_FORFEITS_OPTION                                                                   \
    {                                                                                           \
        "allow-forfeits", 0, NULL, "Give a result even if over 5% are lost to engines' faults", \
            OPTION_FLAG(&forfeits_are_allowed)                                                  \
    }

void forfeits_print(const Entrant *culprit, const int64_t counts[FORFEIT_COUNT]);
json_t *forfeits_json(const int64_t counts[FORFEIT_COUNT]);

/* The forfeits that say nothing of how well the culprit plays: all but those under a time limit. */
int64_t forfeits_faults(const Entrant *culprit, const int64_t counts[FORFEIT_COUNT]);
int64_t forfeits_faults_in_match(const Entrant *first, const Entrant *second,
                                 const MatchResult *result);
/* Fails if so many faults leave the result meaningless. `things` is "games" or "puzzles". */
MUST_CHECK Status forfeits_check(int64_t faults, int64_t total, const char *things, Error *err);
