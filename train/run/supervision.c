#include "train/run/supervision.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/log.h"

static const double TICK_S = 0.25, MIN_START_S = 300;

static atomic_bool stop_requested, under_way;
static atomic_uint received; /* A bit for each signal. */
static atomic_long silent_ticks;
static double stall_timeout_s;

const int STOP_SIGNALS[STOP_SIGNAL_COUNT] = {SIGUSR1, SIGHUP, SIGINT, SIGTERM};

static void note_stop(int number) {
    received |= 1u << number;
    stop_requested = true;
}

void stop_signals_catch(void) {
    const struct sigaction action = {.sa_handler = note_stop, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    for (int i = 0; i < STOP_SIGNAL_COUNT; i++)
        if (STOP_SIGNALS[i] != SIGHUP || hangup.sa_handler != SIG_IGN)
            sigaction(STOP_SIGNALS[i], &action, NULL);
}

bool stop_signal_received(int number) { return received >> number & 1; }

void stop_signal_obey(int number) {
    for (int i = 1; i < STOP_SIGNAL_COUNT; i++)
        if (stop_signal_received(STOP_SIGNALS[i])) number = STOP_SIGNALS[i];
    if (number == 0 || number == SIGUSR1) return;
    fflush(stdout);
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number); /* A container's first process is immune to its own signals. */
}

const atomic_bool *stop_signal_flag(void) { return &stop_requested; }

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
