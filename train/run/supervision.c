#include "train/run/supervision.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/log.h"

static const double TICK_S = 0.25, MIN_START_S = 300;

static atomic_bool under_way;
static atomic_long silent_ticks;
static double stall_timeout_s;

static double limit_s(void) {
    return under_way ? stall_timeout_s : MAX(stall_timeout_s, MIN_START_S);
}

static void *watch(void *unused) {
    (void)unused;
    while ((double)silent_ticks++ * TICK_S < limit_s()) clock_sleep_s(TICK_S);
    log_error("no progress for %s: another rank, the device or the disk has stopped answering. The "
              "same command resumes the run; --stall-timeout sets this limit",
              format_duration(limit_s()).text);
    _exit(1);
}

Status watchdog_start(double timeout_s, Error *err) {
    if (timeout_s == 0) return OK;
    stall_timeout_s = timeout_s;
    pthread_t thread;
    const int code = pthread_create(&thread, NULL, watch, NULL);
    if (code != 0) return error_set(err, ERR_LIMIT, "cannot start a thread: %s", strerror(code));
    pthread_detach(thread);
    return OK;
}

void watchdog_beat(void) {
    silent_ticks = 0;
    under_way = true;
}
