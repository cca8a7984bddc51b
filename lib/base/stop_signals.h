/* stop_signals.h: lets long work save itself when it is told to stop, and then end as it was told.
 */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

enum { STOP_SIGNAL_COUNT = 4 };
/* SIGUSR1, which asks for a pause, and then the three that ask for the process to end. */
extern const int STOP_SIGNALS[STOP_SIGNAL_COUNT];

/* From now on those are only noted. SIGHUP stays ignored under nohup. Each also sets `flag`, which
 * is NULL or lasts as long as the process. */
void stop_signals_catch(atomic_bool *flag);
bool stop_signal_received(int number);
/* Whether any has come, for long tasks to poll. */
const atomic_bool *stop_signal_flag(void);
/* Ends the process by the signal that asked for that: one that came here, or else `number`, which
 * came to another rank. Returns if there is none. */
void stop_signal_obey(int number);
