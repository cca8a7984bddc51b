/* progress.h: progress on standard error: a bar with rate and time left on a terminal, and a line
 * every few seconds otherwise. A Progress belongs to one thread at a time. */
#pragma once
#include <stdbool.h>

typedef struct {
    const char *label, *unit;
    double total; /* 0 when unknown: then there is no bar and no time left. */
    double first_done, start_s, next_draw_s;
    bool on_terminal;
} Progress;

/* done is what an earlier run finished; it does not count toward the rate. Keeps the pointers.
 * The unit "bytes" is shown as KiB, MiB and so on. */
Progress progress_start(const char *label, const char *unit, double done, double total);
/* Whether an update would draw now; lets a caller skip building its detail. */
bool progress_due(const Progress *p);
/* Costs one clock read unless it is due. detail ("loss 2.31") may be NULL. */
void progress_update(Progress *p, double done, const char *detail);
/* Erases the bar, so that the program's summary can follow. */
void progress_finish(Progress *p);
