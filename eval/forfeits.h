/* forfeits.h: counts of forfeits by cause, as output. A cause that did not occur is left out. */
#pragma once
#include <jansson.h>

#include "match/player.h"

void forfeits_print(const Entrant *culprit, const int64_t counts[FORFEIT_COUNT]);
json_t *forfeits_json(const int64_t counts[FORFEIT_COUNT]);
