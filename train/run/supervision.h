/* supervision.h: how the outside world stops a job, and how a job notices that it is stuck. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

enum { STOP_SIGNAL_COUNT = 4 };
/* SIGUSR1, which asks for a pause, and then the three that ask for the process to end. */
extern const int STOP_SIGNALS[STOP_SIGNAL_COUNT];

/* From now on those are only noted. SIGHUP stays ignored under nohup. */
void stop_signals_catch(void);
bool stop_signal_received(int number);
/* Whether any has come, for long tasks to poll. */
const atomic_bool *stop_signal_flag(void);
/* Ends the process by the signal that asked for that: one that came here, or else `number`, which
 * came to another rank. Returns if there is none. */
void stop_signal_obey(int number);

/* Ends the process with an error once timeout_s pass without a watchdog_beat(). A rank that waits
 * for a dead one, or for a hung device or disk, cannot return to report it. Time spent suspended
 * does not count. The first beat may take five minutes, as starting is slow. 0 turns it off. */
MUST_CHECK Status watchdog_start(double timeout_s, Error *err);
void watchdog_beat(void);
