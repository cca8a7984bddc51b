/* supervision.h: how the outside world stops a job, and how a job notices that it is stuck. */
#pragma once
#include "base/error.h"
#include "base/stop_signals.h"

/* Ends the process with an error once timeout_s pass without a watchdog_beat(). A rank that waits
 * for a dead one, or for a hung device or disk, cannot return to report it. Time spent suspended
 * does not count. The first beat may take five minutes, as starting is slow. 0 turns it off. */
MUST_CHECK Status watchdog_start(double timeout_s, Error *err);
void watchdog_beat(void);
