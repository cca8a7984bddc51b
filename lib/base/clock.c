#include "base/clock.h"

#include <errno.h>
#include <time.h>

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_now_s(void) { return read_clock(CLOCK_MONOTONIC); }

double clock_cpu_s(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

void clock_sleep_s(double seconds) {
    if (!(seconds > 0)) return;
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}
