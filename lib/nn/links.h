/* links.h: lets the steps of a schedule share their work, on a back end that sets shares_work.
 * Private to lib/nn. */
#pragma once
#include "nn/schedule.h"

MUST_CHECK Status schedule_link(Schedule *schedule, const Graph *graph, bool training, Error *err);
