/* clock.h: time in seconds from an arbitrary start, for durations and deadlines. */
#pragma once

double clock_now_s(void); /* Monotonic. */
double clock_cpu_s(void); /* CPU time of this process, all threads together. */
void clock_sleep_s(double seconds);
